"""The result of evaluating a database."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from generator.evaluation.database.constraints import Constraint, percent
from generator.evaluation.report import Evaluation, Report
from generator.evaluation.scores import Score, Verdict, worst_verdict
from generator.evaluation.validity import DATABASE_CHECKS, Finding
from generator.schema import Link


def _verdict(scores: list[Score], findings: list[Finding], is_checked: bool) -> Verdict:
    """A value beyond the source's range is only fair, since new real rows often have one too."""
    verdicts: list[Verdict] = ["fair" if finding.check == "ranges" else "poor" for finding in findings]
    verdicts += [score.verdict for score in scores]
    return worst_verdict([*verdicts, "good"]) if is_checked else "not measured"


@dataclass
class TableResult:
    """`evaluation` is None if either side has too few rows. A table that `is_kept` is meant to be a copy."""

    name: str
    source_rows: int
    rows: int
    is_kept: bool
    #: Fewer than `rows`, if only an excerpt was read.
    rows_read: int
    evaluation: Evaluation | None = field(default=None, repr=False)
    findings: list[Finding] = field(default_factory=list)

    @property
    def scores(self) -> list[Score]:
        return list(self.evaluation.scores.values()) if self.evaluation else []

    @property
    def verdict(self) -> Verdict:
        return _verdict(self.scores, self.findings, is_checked=True)

    @property
    def remark(self) -> str:
        """The checks and scores behind the verdict."""
        causes = [finding.check for finding in self.findings]
        causes += [score.name for score in self.scores if score.verdict in ("fair", "poor")]
        return ", ".join(dict.fromkeys(causes)) or "a lookup table, meant to be kept" * self.is_kept


@dataclass
class LinkResult:
    """A link's own findings and scores, with those of the joins that begin with it."""

    link: Link
    findings: list[Finding] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    #: False if the output lacks one of its tables or columns.
    is_checked: bool = False

    @property
    def verdict(self) -> Verdict:
        return _verdict(self.scores, self.findings, self.is_checked)


@dataclass(frozen=True)
class DatabaseEvaluation(Report):
    """A score is the mean over tables or links, by their rows in the source, with the worst one's verdict."""

    meanings = DATABASE_CHECKS
    legend = f"{Report.legend} A figure is the mean over tables or links, and its verdict is the worst one's."

    tables: dict[str, TableResult] = field(repr=False)
    links: list[LinkResult] = field(repr=False)
    #: Each key, link and declared constraint, with how much of the output it was checked on.
    constraints: list[Constraint] = field(repr=False)

    @property
    def partly_checked(self) -> list[Constraint]:
        """The constraints that weren't checked on every row, the least checked first."""
        return sorted((c for c in self.constraints if c.share < 1), key=lambda c: c.share)

    @property
    def summary(self) -> str:
        tables = self.tables.values()
        rows, read = sum(table.rows for table in tables), sum(table.rows_read for table in tables)
        text = f"Read all {rows:,} rows of the output's {len(tables):,} tables."
        if read < rows:
            parts = ", ".join(
                f"{percent(t.rows_read / t.rows)} of {t.name}" for t in tables if t.rows_read < t.rows
            )
            text = (
                f"The output has {rows:,} rows in {len(tables):,} tables. Read {parts}, and any others whole."
            )
        samples = [table.evaluation.sample for table in tables if table.evaluation]
        if any(len(sample.table) < sample.rows for sample in samples):
            text += f" Judged {sum(len(s.table) for s in samples):,} rows, with those that they refer to."
        if any(sample.scored < len(sample.table) for sample in samples):
            text += " Rows that lie together are alike, so fewer were scored; --read-all gives finer figures."
        counts = Counter(
            "on every row" if c.share == 1 else "on a sample" if c.share else "not at all"
            for c in sorted(self.constraints, key=lambda c: -c.share)
        )
        checked = ", ".join(f"{count:,} {how}" for how, count in counts.items())
        return text + f" Constraints checked: {checked}." * bool(checked)

    def to_dict(self) -> dict[str, Any]:
        def details(result: TableResult | LinkResult) -> dict[str, Any]:
            findings, scores = ([*map(asdict, items)] for items in (result.findings, result.scores))
            return {"verdict": result.verdict, "validity": findings, "scores": scores}

        tables = [
            {"name": t.name, "source_rows": t.source_rows, "rows": t.rows, "rows_read": t.rows_read}
            | {"kept": t.is_kept, **details(t)}
            for t in self.tables.values()
        ]
        links = [{"link": str(result.link), **details(result)} for result in self.links]
        more = {"tables": tables, "links": links, "constraints": [*map(asdict, self.constraints)]}
        return super().to_dict() | {"sampled": {"text": self.summary}} | more

    def to_html(self) -> str:
        from generator.evaluation.pages import database_page

        return database_page(self)
