from .api.catalogue import catalogue as catalogue
from .api.catalogue import schema as schema
from .api.compare import compare as compare
from .api.design import indices as indices
from .api.design import rank as rank
from .api.detectability import detectability as detectability
from .api.ik import IkSolver as IkSolver
from .api.ik import ik_solve as ik_solve
from .api.ik import ik_train as ik_train
from .api.init import init as init
from .api.logs import check as check
from .api.logs import inject as inject
from .api.logs import open_log as open_log
from .api.logs import write_log as write_log
from .api.run import run as run
from .api.run import validate as validate
from .api.trials import recognize as recognize
from .api.trials import train as train
from .core.errors import BenchError as BenchError
from .core.errors import InputError as InputError
from .core.errors import RunError as RunError
from .core.findings import Finding as Finding
from .core.samples import Samples as Samples
from .diagnosis.protocol import load_model as load_model
from .robots import Robot as Robot
from .robots import load_robot as load_robot

__version__: str
