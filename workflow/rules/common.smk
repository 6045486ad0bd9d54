import sys

NEEDED_VERSION = "0.2.0.dev0"
INSTALL = f"Install dose-workflow {NEEDED_VERSION}: run `pip install .` in that version's checkout."

try:
    from dose import __version__ as installed_version

    if installed_version != NEEDED_VERSION:
        sys.exit(f"These rules do not fit the installed DOSE {installed_version}. {INSTALL}")

    from dose.flow import ROOT, report_code
    from dose.flow.resources import Requests
    from dose.flow.schedule import Schedule
    from dose.flow.session import Session
    from dose.flow.start import handed_over, listed, open_plan, plain_errors, start_command
    from dose.flow.trust import Trust
    from dose.flow.wakeups import share_timers
    from dose.study.plan import Batch
except ImportError as error:
    sys.exit(f"The workflow needs the Python package {error.name}. {INSTALL}")

with plain_errors():
    PLAN, TRANSFER = open_plan(workflow, config)

OUT = PLAN.out
LOGS = f"logs/{PLAN.study.name}"
ENV = globals().get("DOSE_ENV", str(ROOT / "envs" / "environment.yaml"))
START = start_command(workflow)
TRUST = Trust(workflow, PLAN.study.name)
SCHEDULE = Schedule(workflow, PLAN, TRUST)
SESSION = Session(workflow, PLAN, TRUST, SCHEDULE, TRANSFER)
REQUESTS = Requests(PLAN)
STAGES = PLAN.recipe.stages
BATCH = Batch("{design}", "{span}")
share_timers()


wildcard_constraints:
    design="(more-)?[0-9a-f]{16}",
    generator=r"\w*-[0-9a-f]{16}-[0-9a-f]{8}",
    method=r"\w*-[0-9a-f]{16}-[0-9a-f]{8}",
    scoring="[0-9a-f]{16}-[0-9a-f]{8}",
    span=r"\d+-\d+",


def its_design(wildcards):
    return TRUST.stored(PLAN.design_path(wildcards.design))


def its_data(wildcards):
    return TRUST.stored(
        PLAN.data_path(Batch(wildcards.design, wildcards.span), wildcards.generator)
    )


def its_screen(wildcards):
    screen = PLAN.screen_path(wildcards.method, wildcards.generator)
    return [TRUST.stored(screen)] if PLAN.recipe.give_up_after else []


def its_fits(wildcards):
    return [TRUST.stored(path) for path in PLAN.fit_paths(Batch(wildcards.design, wildcards.span))]


def pending_screens(wildcards):
    SESSION.begin()
    return [PLAN.screen_path(method) for method in SCHEDULE.unmeasured()]


def await_screens():
    """No batch may be planned before them. Snakemake asks again as each checkpoint ends."""
    for method in SCHEDULE.unmeasured():
        TRUST.redo(rules.collect.output)
        checkpoints.screen.get(
            generator=PLAN.generator, method=method, design=next(iter(PLAN.waves))
        )
    SESSION.check_screens()


def all_designs(wildcards):
    """All of them or, for a wave that extends the study, those before it."""
    return [TRUST.stored(PLAN.design_path(key)) for key in PLAN.before(wildcards.get("design"))]


def earlier_scores(wildcards):
    await_screens()
    return SCHEDULE.scores(before=wildcards.design)[0]


def all_scores(wildcards):
    await_screens()
    if design := PLAN.follow_waves():
        TRUST.redo(rules.collect.output)
        checkpoints.extend.get(design=design)
    scores, are_current = SCHEDULE.scores()
    if not are_current:
        TRUST.redo(rules.collect.output)
    SESSION.report_upgrades(scores)
    return scores


def exported_design(wildcards):
    """An export is cheap and its name holds no key, so it is made afresh whenever asked for."""
    TRUST.redo([f"{OUT}/data/{wildcards.sim}"])
    with plain_errors():
        return TRUST.stored(PLAN.design_with(int(wildcards.sim)))


def asked_for(folder):
    """Targets inside a folder whose files the study decides."""
    return [target for target in sys.argv if target.startswith(f"{folder}/")]
