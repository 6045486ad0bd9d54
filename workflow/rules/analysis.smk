# With object storage these rules run locally: their stamps must stay at hand, and the S3 plugin
# misses a folder that another machine makes.
ANALYSED = TRUST.stamped("analyse", lambda: [report_code(), STAGES.analysis, PLAN.measures])
DRAWN = TRUST.stamped("draw_figures", lambda: [report_code(), STAGES.figures])
WRITTEN = TRUST.stamped("write_report", report_code)


rule analyse:
    """From the results to every table. The study decides which there are."""
    input:
        results=rules.collect.output.parquet,
        stamp=lambda w: ANALYSED.check(rules.analyse.output),
    output:
        summary=f"{OUT}/analysis.json",
        tables=report(directory(f"{OUT}/tables"), patterns=["{name}.tsv"], category="Tables"),
        more=[f"{OUT}/{name}" for name in PLAN.recipe.more_outputs] + asked_for(f"{OUT}/tables"),
    log:
        f"{LOGS}/analyse.log",
    localrule: TRUST.in_storage
    conda:
        ENV
    resources:
        mem_mb=REQUESTS.table_memory(),
        runtime=REQUESTS.capped(60),
    params:
        start=START,
        module=STAGES.analyse,
        settings=handed_over(lambda w: STAGES.analysis),
        measures=handed_over(lambda w: PLAN.measures),
        stamp=ANALYSED.arguments,
    shell:
        "({params.start} {params.module} {params.settings:q} {input:q} {output.summary:q}"
        " {output.tables:q} {params.measures:q} && {params.start} dose.flow.stamps {params.stamp})"
        " > {log:q} 2>&1"


rule draw_figures:
    input:
        results=rules.collect.output.parquet,
        summary=rules.analyse.output.summary,
        stamp=lambda w: DRAWN.check(rules.draw_figures.output),
    output:
        figures=report(directory(f"{OUT}/figures"), patterns=["{name}.png"], category="Figures"),
    log:
        f"{LOGS}/draw_figures.log",
    localrule: TRUST.in_storage
    conda:
        ENV
    resources:
        mem_mb=REQUESTS.table_memory(),
        runtime=REQUESTS.capped(30),
    params:
        start=START,
        module=STAGES.draw,
        settings=handed_over(lambda w: STAGES.figures),
        stamp=DRAWN.arguments,
    shell:
        "({params.start} {params.module} {params.settings:q} {input:q} {output:q}"
        " && {params.start} dose.flow.stamps {params.stamp}) > {log:q} 2>&1"


rule write_report:
    input:
        results=rules.collect.output.parquet,
        summary=rules.analyse.output.summary,
        figures=rules.draw_figures.output.figures,
        stamp=lambda w: WRITTEN.check(rules.write_report.output),
    output:
        page=report(f"{OUT}/report.html", category="Report"),
    log:
        f"{LOGS}/write_report.log",
    localrule: TRUST.in_storage
    conda:
        ENV
    resources:
        mem_mb=REQUESTS.table_memory(),
        runtime=REQUESTS.capped(10),
    params:
        start=START,
        module=STAGES.write,
        stamp=WRITTEN.arguments,
    shell:
        "({params.start} {params.module} {input:q} {output.page:q}"
        " && {params.start} dose.flow.stamps {params.stamp}) > {log:q} 2>&1"


rule compare_with_paper:
    """Write the page that sets the committed reproduction beside the published values."""
    input:
        results="results/reference/reproduction.parquet",
        deep_grid="results/reference/deep_grid.parquet",
    output:
        page="docs/reproduction.md",
    log:
        "logs/compare_with_paper.log",
    localrule: True
    conda:
        ENV
    params:
        start=START,
    shell:
        "{params.start} dose.papers.page {input:q} {output:q} > {log:q} 2>&1"
