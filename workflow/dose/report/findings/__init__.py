"""The findings, as plain sentences computed from the summary. Each must be true of any study."""

from dose.analysis.summary import Summary
from dose.report.findings.cautions import cautions, mostly_failed
from dose.report.findings.metrics import estimand_findings, metric_findings
from dose.report.findings.thresholds import threshold_findings, wave_findings
from dose.report.findings.validity import validity_findings
from dose.report.findings.wording import counted
from dose.results import About


def all_findings(summary: Summary, about: About) -> dict[str, list[str]]:
    """Under their headings, the most important first."""
    sections = {"Most fits failed": mostly_failed(summary)} | threshold_findings(summary, about)
    sections["Validity"] = validity_findings(summary)
    for estimand in summary.featured:
        sections[f"Estimand {estimand}"] = estimand_findings(summary, estimand)
    if others := len(about.estimands) - len(summary.featured):
        sections["The other estimands"] = [
            f"tables/performance.tsv has the measures of {counted(others, 'more estimand')}. "
            "What is said of validity covers them too."
        ]
    for metric in about.metrics:
        sections[aim_heading(summary, metric)] = metric_findings(summary, metric)
    if not any(sections.values()):
        sections["Nothing to compare"] = ["No method returned an estimate, and there is no metric."]
    sections["Adaptive waves"] = wave_findings(summary)
    sections["Cautions"] = cautions(summary, about)
    return {heading: sentences for heading, sentences in sections.items() if sentences}


def aim_heading(summary: Summary, metric: str) -> str:
    aim = summary.aims[metric]
    if aim is None:
        return metric
    return f"{metric} ({aim} is better)" if isinstance(aim, str) else f"{metric} (target {aim:g})"
