"""One call of a kernel, and what Triton would compile for it under each config."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._matmul_names import is_tensor
from ._stand_in import Target, assuming

OLDEST_TRITON = (3, 4)
CONFIG_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def triton_version() -> tuple[int, ...]:
    import triton

    return tuple(map(int, triton.__version__.split(".")[:2]))


def require_triton() -> None:
    if triton_version() < OLDEST_TRITON:
        raise RuntimeError("occplan needs Triton {}.{} or later".format(*OLDEST_TRITON))


def is_descriptor(value: object) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def as_config(given: Any) -> Any:
    """A `triton.Config` from itself, or from a dict of constants and options."""
    import triton

    if isinstance(given, triton.Config):
        return given
    if not isinstance(given, Mapping):
        raise TypeError(f"configs[i]: expected a triton.Config or a dict, not {given!r:.60}")
    constants = {name: value for name, value in given.items() if name not in CONFIG_OPTIONS}
    options = {name: given[name] for name in CONFIG_OPTIONS if given.get(name) is not None}
    return triton.Config(constants, **options)


class Job(NamedTuple):
    """The arguments of `triton.compile`. It refers to no tensor."""

    source: Any
    target: Target
    options: dict[str, Any]


class UnknownKernel(TypeError):
    """It is under a decorator that may change its arguments."""


class _Bound(Exception):
    """Carries a job out of Triton before it is compiled."""


class _Untouchable:
    """A tensor for a config's `pre_hook`, which often clears the output."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor

    def __getattr__(self, name: str) -> Any:
        writes = name.endswith("_") and not name.endswith("__")
        return (lambda *_, **__: self) if writes else getattr(self._tensor, name)

    def __getitem__(self, _index: object) -> "_Untouchable":
        return self

    def __setitem__(self, _index: object, _value: object) -> None:
        pass


def _after_hook(config: Any, values: dict[str, Any]) -> dict[str, Any]:
    """A hook also sets the block shapes of descriptors, and those decide what is compiled."""
    values = {
        name: _own(value) if is_descriptor(value) else value for name, value in values.items()
    }
    config.pre_hook({name: _Untouchable(v) if is_tensor(v) else v for name, v in values.items()})
    return values


def _own(descriptor: Any) -> Any:
    descriptor = copy.copy(descriptor)
    descriptor.block_shape = list(descriptor.block_shape)
    return descriptor


def _apply(heuristics: Iterable[Any], values: dict[str, Any]) -> dict[str, Any]:
    for layer in heuristics:
        for name, heuristic in layer.values.items():
            values = {**values, name: heuristic(values)}
    return values


class Call:
    """A kernel with its decorators taken apart, and its arguments by name."""

    def __init__(self, kernel: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        from triton.runtime import Autotuner, Heuristics, JITFunction

        require_triton()
        self.tuner: Any = None
        self._inner: list[Any] = []
        outer: list[Any] = []
        while not isinstance(kernel, JITFunction):
            if isinstance(kernel, Heuristics):
                (self._inner if self.tuner else outer).append(kernel)
            elif isinstance(kernel, Autotuner) and not self.tuner:
                self.tuner = kernel
            else:
                raise UnknownKernel(
                    f"kernel: expected a triton.jit function, perhaps under triton.autotune and "
                    f"triton.heuristics, not a {type(kernel).__name__}"
                )
            kernel = kernel.fn
        if not self.tuner:
            self._inner, outer = outer, []
        self.function: Any = kernel
        self.name: str = kernel.__name__
        if len(args) > len(kernel.arg_names):
            raise TypeError(f"{self.name} takes {len(kernel.arg_names)} arguments, not {len(args)}")
        self._positional = dict(zip(kernel.arg_names, args, strict=False))
        if twice := self._positional.keys() & kwargs.keys():
            raise TypeError(f"{self.name} was given {', '.join(sorted(twice))} twice")
        self.values = _apply(outer, {**self._positional, **kwargs})
        self._binders: dict[int, Any] = {}

    def require_all_arguments(self, configs: Sequence[Any]) -> None:
        given = {*self.values, *(name for layer in self._inner for name in layer.values)}
        needed = [p.name for p in self.function.params if not p.has_default and p.name not in given]
        for config in configs:
            if missing := [name for name in needed if name not in config.all_kwargs()]:
                raise TypeError(f"{self.name} also needs {', '.join(missing)}")

    def values_with(self, config: Any) -> dict[str, Any]:
        """The arguments as the kernel itself gets them."""
        values = {"grid": None, **self.values, **config.all_kwargs(), "warmup": True}
        return _apply(self._inner, _after_hook(config, values) if config.pre_hook else values)

    def block_count(self, config: Any) -> int | None:
        grid = self.values.get("grid")
        return grid and math.prod(grid(self.values_with(config)) if callable(grid) else grid)

    def job(self, config: Any, target: Target) -> Job:
        """Triton's own launch path specialises the arguments, so nothing about them is guessed."""
        with assuming(target):
            try:
                self._binder(target).run(**self.values_with(config))
            except _Bound as bound:
                return Job(bound.args[0], target, bound.args[1])
        raise RuntimeError("Triton did not ask for a compile; a cache hook may have answered")

    def _binder(self, target: Target) -> Any:
        """A copy of the function, so that the user's keeps nothing built for another GPU."""

        def hand_over(source: Any, options: dict[str, Any], **_: Any) -> None:
            raise _Bound(source, dict(options))

        if target.capability not in self._binders:
            self.function.cache_key  # noqa: B018  # hashed once, for all copies
            binder = copy.copy(self.function)
            binder.pre_run_hooks = []
            binder.device_caches = {0: binder.create_binder()}
            binder.compile = hand_over
            self._binders[target.capability] = binder
        return self._binders[target.capability]

    def after_own_pruning(self, configs: Sequence[Any], target: Target) -> Sequence[Any]:
        prune = self.tuner and self.tuner.early_config_prune
        if not prune or len(configs) == 1:
            return configs
        keywords = {name: v for name, v in self.values.items() if name not in self._positional}
        with assuming(target):
            return list(prune(list(configs), self._positional, **keywords))
