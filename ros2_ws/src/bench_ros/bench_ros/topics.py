"""The names of the topics and services. All but two are relative, and so follow the namespace."""

CLOCK = "/clock"
DIAGNOSTICS = "/diagnostics"

JOINT_STATES = "joint_states"
WRENCH = "wrench"
DESCRIPTION = "robot_description"

FINDINGS = "bench/findings"
PROBLEMS = "bench/problems"
RECOVERY = "bench/recovery"
RESET = "bench/reset"
TARE = "bench/tare"
FINISH = "bench/finish"

INJECT = "bench/inject"
FAULTY_JOINT_STATES = "bench/faulty/joint_states"
FAULTY_WRENCH = "bench/faulty/wrench"

TRUE_JOINT_STATES = "bench/truth/joint_states"
TRUE_EVENTS = "bench/truth/events"
TRUE_EPISODE = "bench/truth/episode"

PLAY = "bench/play"
PROGRESS = "bench/progress"

TARGET = "bench/target"
IK_SOLUTION = "bench/ik_solution"
