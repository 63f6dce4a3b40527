"""The names of the topics and services. All but two are relative, and so follow the namespace."""

CLOCK = "/clock"
DIAGNOSTICS = "/diagnostics"

OWN_CLOCK = "clock"
JOINT_STATES = "joint_states"
WRENCH = "wrench"
DESCRIPTION = "robot_description"

EPISODE = "bench/episode"
SETPOINT = "bench/setpoint"
COMMANDS = "joint_commands"
TRAJECTORY_CONTROLLER = "joint_trajectory_controller"
TRAJECTORY = f"{TRAJECTORY_CONTROLLER}/joint_trajectory"
TRAJECTORY_ACTION = f"{TRAJECTORY_CONTROLLER}/follow_joint_trajectory"
STOP = "bench/stop"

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
BLOCKS = "bench/truth/blocks"
PROGRESS = "bench/progress"
HEARTBEAT = "bench/heartbeat"

TARGET = "bench/target"
IK_SOLUTION = "bench/ik_solution"

OWN_NODES = ("simulator", "diagnosis", "evaluation")
