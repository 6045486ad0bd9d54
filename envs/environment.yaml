# What jobs need under `--sdm conda`. DOSE itself comes from the copy that runs the workflow.
channels:
  - conda-forge
dependencies:
  - python =3.11
  - bokeh =3.9
  - charset-normalizer =3.5
  - jinja2 =3.1
  - matplotlib-base =3.11
  - numba =0.68
  - numpy =2.4
  - pandas =3.0
  - psutil =7.2
  - pyarrow =25.0
  - pydantic =2.14
  - scikit-learn =1.9
  - scipy =1.17
  - seaborn-base =0.13
  - threadpoolctl =3.7
  - pip
  - pip: # conda-forge lacks these, or builds them for another Python or NumPy
      - lhsmdu==1.1
      - bed-reader==1.3.0
      - msgspec==0.23.0
      - python-calamine==0.12.0
