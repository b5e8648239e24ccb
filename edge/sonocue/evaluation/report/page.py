"""Lay a report's findings out as HTML."""

import numpy as np

from sonocue.evaluation import latent
from sonocue.evaluation.figures import Figures
from sonocue.evaluation.methods import Method
from sonocue.evaluation.report.gather import Findings
from sonocue.evaluation.report.layout import template
from sonocue.evaluation.study import Study


def page(study: Study, method: Method, figures: Figures, findings: Findings) -> str:
    sample, points = findings.sample, latent.flatten(findings.sample.states)
    points = 10 + 380 * (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-6)
    subjects = list(dict.fromkeys(findings.subjects))
    return template(__package__, "page.html").render(
        study=study,
        method=method,
        manifest=study.guide(method).bundle.manifest,
        figures=figures,
        found=findings,
        points=points.round().astype(int).tolist(),
        by_view=sample.labels.tolist(),
        by_subject=[subjects.index(findings.subjects[scan]) for scan in sample.scans],
        subjects=subjects,
    )
