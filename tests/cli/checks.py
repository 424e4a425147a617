"""The checks in cases/expected*.json. A `reference` is what an independent solver got."""

import math

import pytest


def figure_at(report, key):
    for step in key.split("."):
        report = report[int(step) if step.isdigit() else step]
    return report


def name_of(check):
    values = [assignment.split("=")[1] for assignment in check["set"]]
    return "-".join([check["case"].removesuffix(".toml"), *values, check["key"]])


def assert_holds(check, report_with):
    """`report_with` runs the check's case with a list of assignments."""

    def figure(*more):
        report = report_with([*check["set"], *more])
        unit = figure_at(report, check["over"]) if "over" in check else 1
        return figure_at(report, check["key"]) / unit

    if "sweep" in check:
        coarse, fine = map(figure, check["sweep"])
        order = math.log2(coarse / fine)
        assert order == pytest.approx(check["order"], abs=check["atol"]), order
    elif "max" in check:
        assert figure() <= check["max"], figure()
    else:
        assert figure() == pytest.approx(check["value"], rel=check["rtol"]), figure()
