"""Chooses the joint topic and the wrench topic of a recording."""

import re
from collections.abc import Sequence

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.problems import ProblemLog
from bench.logs.profile import Topics

_NOT_MEASURED = re.compile(r"command|cmd|desired|target|reference|setpoint|goal|truth", re.IGNORECASE)


def choose_topics(
    joints: Sequence[str], wrenches: Sequence[str], wanted: Topics
) -> tuple[dict[str, str], str]:
    """The topic of ``joint_states`` and of ``wrench``, where there is one, and why a wrench is left out."""
    chosen, remark = {}, ""
    if joints:
        chosen["joint_states"] = _choose(joints, wanted.joint_states, "joint_states")
    if wrenches:
        try:
            chosen["wrench"] = _choose(wrenches, wanted.wrench, "wrench")
        except InputError as error:
            if not joints:
                raise
            remark = error.message
    return chosen, remark


def report_wrench_left_out(remark: str, problems: ProblemLog) -> None:
    """Note the remark of `choose_topics`, if it made one."""
    if remark:
        problems.add("wrench_topic", f"the wrench was not read: {remark}")


def _choose(topics: Sequence[str], wanted: str | None, key: str) -> str:
    name = wanted or key
    matches = [topic for topic in topics if topic.lstrip("/") == name.lstrip("/")]
    measured = [topic for topic in topics if wanted or not _NOT_MEASURED.search(topic)]
    matches = matches or [topic for topic in measured if topic.endswith(f"/{name}")]
    if not wanted:
        matches = matches or measured or list(topics)
    if len(matches) == 1:
        return matches[0]
    cause = "several topics could be meant" if matches else f"there is no topic {wanted!r}"
    raise InputError(f"{cause}; set topics.{key} in a profile to one of {listed(matches or topics)}")
