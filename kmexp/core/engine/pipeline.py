"""A shorter way through Numba's compiler, which saves about a third of the wait on first use.

Numba optimises every function three times and makes machine code for it, even for a helper that is
only ever inlined. Here a helper is only translated, and each kernel is optimised once. This relies
on Numba's private interface, which is why pyproject.toml caps Numba's version.

In a kernel, an index that is computed must not be negative: it does not count from the end.
"""

import gc
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import AnalysisPass, register_pass
from numba.core.typed_passes import IRLegalization


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that Python calls. It is optimised once, with its helpers inlined."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # Kernels are written with vectors, so LLVM need not look for any.
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = options.slp_vectorization = False
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """The code of a function that only kernels call."""

    def _optimize_final_module(self) -> None:
        """Keep a copy for kernels to inline, and leave nothing to make machine code of."""
        self._shared_module = self._final_module.clone()
        _set_linkage(self._shared_module, "linkonce_odr")
        _set_linkage(self._final_module, "available_externally")


def _set_linkage(module: Any, linkage: str) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.linkage = linkage


@register_pass(mutates_CFG=False, analysis_only=False)
class _CountFromStart(AnalysisPass):  # type: ignore[misc]
    """Makes computed array indices unsigned, so that no access has to test for a negative one."""

    _name = "kmexp_count_from_start"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for step, signature in list(state.calltypes.items()):
            if isinstance(step, ir.SetItem) or getattr(step, "op", None) == "getitem":
                array, index, *value = signature.args
                axes = index if isinstance(index, types.BaseTuple) else [index]
                if isinstance(array, types.Array) and all(
                    isinstance(a, types.Integer) for a in axes
                ):
                    unsigned = types.UniTuple(types.uintp, len(axes))
                    index = unsigned if axes is index else types.uintp
                    del state.calltypes[step]
                    state.calltypes[step] = signature.replace(args=(array, index, *value))
        return True


class LeanCompiler(Compiler):  # type: ignore[misc]
    """Numba's usual compiler, with the pass above and one of the libraries above."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_CountFromStart, IRLegalization)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        kind = _HelperLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        # The compiler makes millions of objects, which the garbage collector would scan many times.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()
