from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def modules_in(package: ModuleType) -> list[ModuleType]:
    """Every module of a package in which each adds its own routes, admins or jobs."""
    return [import_module(each.name) for each in iter_modules(package.__path__, f"{package.__name__}.")]
