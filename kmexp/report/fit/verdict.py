"""The verdict of a fit and the facts around it, as the terminal and the page both word them."""

from kmexp.report.fit.traits import NAME_WIDTH, traits
from kmexp.report.text import percent, short
from kmexp.selection.choice import GROUPS, NO_GROUPS, NOT_ROUND, Choice
from kmexp.selection.profile import Profile
from kmexp.wording import counted, listing


def noun_for(choice: Choice) -> str:
    """What the labels are called. Unless they are groups, they are only slices of the data."""
    return "cluster" if choice.verdict == GROUPS else "slice"


def headline(choice: Choice) -> str:
    """The verdict in a few words."""
    parts = counted(choice.k, noun_for(choice))
    return {
        GROUPS: parts,
        NOT_ROUND: f"groups that are not round, cut into {parts}",
        NO_GROUPS: f"no groups, only {parts}",
    }[choice.verdict]


def verdict(choice: Choice) -> str:
    """The verdict in full, with what the labels may be taken for."""
    parts = counted(choice.k, noun_for(choice))
    return {
        GROUPS: f"Verdict: groups. The rows fall into groups, and k-means puts them in {parts}.",
        NOT_ROUND: (
            "Verdict: not round. The rows form groups, but in shapes that k-means cuts across, "
            f"such as rings or bands. It makes {parts}, and a slice is not one of those groups. A "
            "method that follows shapes, such as DBSCAN, may find them."
        ),
        NO_GROUPS: (
            f"Verdict: no groups. The rows form one cloud, which k-means cuts into {parts}. "
            "Slices can be a handy way to divide the rows, but they are not a finding."
        ),
    }[choice.verdict]


def warnings(choice: Choice) -> list[str]:
    """The doubts that go with the verdict."""
    return [f"Warning: {warning}" for warning in choice.warnings]


def cluster_lines(choice: Choice, profile: Profile) -> list[str]:
    """A line for each cluster: its share of the rows, and what sets it apart."""
    noun = noun_for(choice).capitalize()
    facts = zip(profile.shares, profile.sizes, traits(profile), strict=True)
    return [
        f"{noun} {cluster} has {percent(share)} of the rows ({size:,}). {description}"
        for cluster, (share, size, description) in enumerate(facts)
    ]


def what_was_used(choice: Choice, profile: Profile) -> str:
    """The rows, features, scale and metric of the fit."""
    scale = "not scaled" if choice.scale == "none" else f"{choice.scale} scale"
    names = listing((short(name, NAME_WIDTH) for name in choice.features), 12)
    return (
        f"Used {choice.rows_used:,} of {choice.rows_given:,} rows, and "
        f"{counted(len(choice.features), 'feature')} ({scale}, {profile.metric} distance): {names}."
    )


def agreement(choice: Choice) -> str:
    """How well the labels match the true classes, or nothing if there are none."""
    if not (scores := choice.agreement):
        return ""
    return (
        "Against the true classes, which played no part in the fit, the adjusted Rand index (ARI) "
        f"is {scores['ari']:z.2f}, where 1 is a perfect match and 0 is chance. NMI is "
        f"{scores['nmi']:z.2f}, and the centroid index is {scores['centroid_index']:.0f}."
    )
