rule design:
    """Place one wave's simulations in the gaps of the earlier waves."""
    input:
        earlier=lambda w: [TRUST.stored(path) for path in PLAN.earlier_designs(w.design)],
    output:
        design=PLAN.design_path("{design}"),
    log:
        f"{LOGS}/design/{{design}}.log",
    wildcard_constraints:
        design="[0-9a-f]{16}",
    localrule: True
    conda:
        ENV
    params:
        start=START,
        wave=handed_over(lambda w: PLAN.waves[w.design]),
    shell:
        "{params.start} dose.run.jobs.design {params.wave:q} {output:q} {input:q} > {log:q} 2>&1"


checkpoint extend:
    """From the results so far, place an adaptive wave, or more replicates for a precision."""
    input:
        designs=all_designs,
        scores=earlier_scores,
    output:
        design=PLAN.design_path("{design}"),
    log:
        f"{LOGS}/design/{{design}}.log",
    wildcard_constraints:
        design="more-[0-9a-f]{16}",
    localrule: True
    conda:
        ENV
    params:
        start=START,
        extension=handed_over(lambda w: PLAN.extension(w.design)),
        designs=listed("designs"),
        scores=listed("scores"),
    shell:
        "{params.start} dose.analysis.extension {params.extension:q} {params.designs:q}"
        " {params.scores:q} {output:q} > {log:q} 2>&1"
