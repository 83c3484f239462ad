// Holds sonde's table of offsets against one Python's own headers, and prints what differs.
#include "unwind/python/layout.c"

#if __has_include(<Python.h>)
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

static struct python_layout ours;

static void check(const char *name, size_t stated, size_t real)
{
    if (stated != real)
        printf("%s is %zu, not %zu\n", name, real, stated);
}

#define CHECK(stated, real) check(#stated, stated, real)
#define AT(stated, type, member) CHECK(stated, offsetof(type, member))

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

static void check_threads(void)
{
    AT(PYTHON_NEXT_THREAD, PyThreadState, next);
    AT(ours.thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 12
    AT(ours.lists.first_interpreter, _PyRuntimeState, interpreters.head);
    AT(ours.lists.next_interpreter, PyInterpreterState, next);
#endif
#if PY_MINOR_VERSION <= 10
    AT(ours.lists.first_thread, PyInterpreterState, tstate_head);
    AT(ours.top_frame, PyThreadState, frame);
#elif PY_MINOR_VERSION <= 12
    AT(ours.lists.first_thread, PyInterpreterState, threads.head);
    AT(ours.top_frame, PyThreadState, cframe);
    AT(ours.call_frame, _PyCFrame, current_frame);
    AT(ours.outer_call, _PyCFrame, previous);
#else
    AT(ours.top_frame, PyThreadState, current_frame);
    AT(python_published_lists.first_interpreter, _Py_DebugOffsets, runtime_state.interpreters_head);
    AT(python_published_lists.first_thread, _Py_DebugOffsets, interpreter_state.threads_head);
    AT(python_published_lists.next_interpreter, _Py_DebugOffsets, interpreter_state.next);
#endif
}

static void check_collector(void)
{
    struct python_collector collector = python_collectors[PY_MINOR_VERSION - PYTHON_FIRST_MINOR];
#if PY_MINOR_VERSION <= 12
    AT(collector.state, PyInterpreterState, gc);
    AT(collector.is_collecting, struct _gc_runtime_state, collecting);
#else
    AT(collector.state, _Py_DebugOffsets, interpreter_state.gc);
    AT(collector.is_collecting, _Py_DebugOffsets, gc.collecting);
#endif
}

static void check_frames(void)
{
#if PY_MINOR_VERSION <= 10
    AT(ours.code, PyFrameObject, f_code);
    AT(ours.caller, PyFrameObject, f_back);
    AT(ours.instruction, PyFrameObject, f_lasti);
#else
    AT(ours.caller, _PyInterpreterFrame, previous);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(ours.code, _PyInterpreterFrame, f_code);
    AT(ours.instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT(ours.code, _PyInterpreterFrame, f_executable);
    AT(ours.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
    AT(ours.owner, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
    AT(ours.owner, _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    AT(ours.copy_index, _PyInterpreterFrame, tlbc_index);
    AT(ours.copies, PyCodeObject, co_tlbc);
    AT(sizeof(void *), _PyCodeArray, entries);
#endif
}

static void check_objects(void)
{
    AT(ours.type, PyObject, ob_type);
    AT(ours.length, PyVarObject, ob_size);
    AT(ours.file, PyCodeObject, co_filename);
    AT(ours.first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 11
    AT(ours.name, PyCodeObject, co_qualname);
    AT(ours.bytecode, PyCodeObject, co_code_adaptive);
#else
    AT(ours.name, PyCodeObject, co_name);
#endif
#if PY_MINOR_VERSION >= 12
    AT(ours.serial, PyCodeObject, co_version);
#endif
#if PY_MINOR_VERSION >= 10
    AT(ours.line_table, PyCodeObject, co_linetable);
#else
    AT(ours.line_table, PyCodeObject, co_lnotab);
#endif
    AT(ours.bytes, PyBytesObject, ob_sval);
    AT(ours.text_state, PyASCIIObject, state);
    CHECK(ours.ascii_text, sizeof(PyASCIIObject));
    CHECK(ours.wide_text, sizeof(PyCompactUnicodeObject));
    PyASCIIObject text = {.state.kind = 1};
    CHECK(ours.kind_shift, __builtin_ctz(*(const unsigned *)&text.state));
}

int main(void)
{
#ifdef Py_GIL_DISABLED
    ours = *python_layout(PY_MINOR_VERSION, true);
#else
    ours = *python_layout(PY_MINOR_VERSION, false);
#endif
    check_threads();
    check_collector();
    check_frames();
    check_objects();
    puts("checked");
}
#endif
