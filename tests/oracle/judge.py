"""Holds an analysis against what the runs showed."""

from typing import NamedTuple

from chroma_lint.chroma.names import is_default

MISS, FALSE_ALARM, UNDECIDED = "miss", "false alarm", "undecided"

_SITE_CODES = ("CHR001", "CHR003", "CHR004", "CHR005")
_GUARD_CODES = ("CHR101", "CHR102")


class Disagreement(NamedTuple):
    grade: str
    subject: str
    place: tuple

    def __str__(self):
        return f"{self.grade}: {self.subject} at {self.place[0]}:{self.place[1]}"


def true_findings(seen):
    """The findings that the runs demand, and those that they leave open. Both are pairs of code and place."""
    in_production = {built.namespace for built in seen.production if built.is_real}

    def faults(clients):
        exposed = [built for built in clients if built.is_real and not built.in_test_namespace]
        default = {built.site for built in exposed if is_default(*built.namespace)}
        shared = {
            built.site for built in exposed if not is_default(*built.namespace) and built.namespace in in_production
        }
        return default, shared

    default, shared = faults(seen.flagged)
    bypassed = set.union(*faults(seen.bare)) - default - shared
    required = {("CHR001", site) for site in default} | {("CHR003", site) for site in shared - default}
    required |= {("CHR005", site) for site in bypassed} | seen.defeated
    # A site that leaks in both ways is a violation either way.
    optional = {("CHR003", site) for site in shared & default}
    for built in seen.production:
        if built.is_real and built.in_test_namespace:
            others = [_namespaces(run, built.site) for run in seen.production_with_flag]
            if any(each and each != _namespaces(seen.production, built.site) for each in others):
                required.add(("CHR004", built.site))
            elif not all(others):
                optional.add(("CHR004", built.site))
    return required, optional


def _namespaces(clients, site):
    return {built.namespace for built in clients if built.site == site}


def reported_findings(analysis, guards):
    """A stub's finding counts once for each guard in its trace."""
    reported = set()
    for finding in analysis.findings:
        if finding.code in _SITE_CODES:
            reported.add((finding.code, finding.place[:2]))
        elif finding.code in _GUARD_CODES:
            named = {step.place[:2] for step in finding.trace} & guards
            reported |= {(finding.code, place) for place in named or [finding.place[:2]]}
    return reported


def disagreements(analysis, seen):
    required, optional = true_findings(seen)
    reported = reported_findings(analysis, seen.guards)
    verdicts = {site.place[:2]: site.verdict for site in analysis.sites}
    undecided = {site for site, verdict in verdicts.items() if verdict == "unproven"}
    if any(finding.code == "CHR105" for finding in analysis.findings):
        undecided |= seen.guards
    found = {Disagreement(UNDECIDED, "verdict", place) for place in undecided}
    found |= {Disagreement(MISS, code, place) for code, place in required - reported if place not in undecided}
    found |= {Disagreement(FALSE_ALARM, code, place) for code, place in reported - required - optional}

    violations = {place for code, place in required if code in ("CHR001", "CHR003")}
    warned = {finding.place[:2] for finding in analysis.findings if finding.code == "CHR002"}
    for site in {built.site for built in seen.flagged | seen.bare | seen.production} - verdicts.keys():
        found.add(Disagreement(MISS, "site", site))
    for site, verdict in verdicts.items():
        built = any(each.site == site for each in seen.flagged)
        if (verdict == "unreached" and built) or (verdict == "proven" and site in violations):
            found.add(Disagreement(MISS, verdict, site))
        elif verdict == "violation" and site not in violations:
            found.add(Disagreement(FALSE_ALARM, verdict, site))
        if (verdict == "unproven") != (site in warned):
            found.add(Disagreement(FALSE_ALARM if site in warned else MISS, "CHR002", site))
    return sorted(found)
