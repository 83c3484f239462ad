// Prints where one Python's own headers put what sonde reads, as a row of src/stack/python_layout.c.
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#define SHOW(name, value) printf("%s %zu\n", name, (size_t)(value))
#define AT(name, type, member) SHOW(name, offsetof(type, member))

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

static void show_threads(void)
{
    AT("first_interpreter", _PyRuntimeState, interpreters.head);
    AT("next_interpreter", PyInterpreterState, next);
    AT("next_thread", PyThreadState, next);
    AT("thread_id", PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 10
    AT("first_thread", PyInterpreterState, tstate_head);
    AT("top_frame", PyThreadState, frame);
#elif PY_MINOR_VERSION <= 12
    AT("first_thread", PyInterpreterState, threads.head);
    AT("top_frame", PyThreadState, cframe);
    AT("call_frame", _PyCFrame, current_frame);
    AT("outer_call", _PyCFrame, previous);
#else
    AT("first_thread", PyInterpreterState, threads.head);
    AT("top_frame", PyThreadState, current_frame);
    AT("published_first_interpreter", _Py_DebugOffsets, runtime_state.interpreters_head);
    AT("published_first_thread", _Py_DebugOffsets, interpreter_state.threads_head);
    AT("published_next_interpreter", _Py_DebugOffsets, interpreter_state.next);
#endif
}

static void show_frames(void)
{
#if PY_MINOR_VERSION <= 10
    AT("code", PyFrameObject, f_code);
    AT("caller", PyFrameObject, f_back);
    AT("instruction", PyFrameObject, f_lasti);
#else
    AT("caller", _PyInterpreterFrame, previous);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT("code", _PyInterpreterFrame, f_code);
    AT("instruction", _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT("code", _PyInterpreterFrame, f_executable);
    AT("instruction", _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
    AT("owner", _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
    AT("owner", _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    AT("copy_index", _PyInterpreterFrame, tlbc_index);
    AT("copies", PyCodeObject, co_tlbc);
    AT("first_copy", _PyCodeArray, entries);
#endif
}

static void show_objects(void)
{
    AT("type", PyObject, ob_type);
    AT("length", PyVarObject, ob_size);
    AT("file", PyCodeObject, co_filename);
    AT("first_line", PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 11
    AT("name", PyCodeObject, co_qualname);
    AT("bytecode", PyCodeObject, co_code_adaptive);
#else
    AT("name", PyCodeObject, co_name);
#endif
#if PY_MINOR_VERSION >= 12
    AT("serial", PyCodeObject, co_version);
#endif
#if PY_MINOR_VERSION >= 10
    AT("line_table", PyCodeObject, co_linetable);
#else
    AT("line_table", PyCodeObject, co_lnotab);
#endif
    AT("bytes", PyBytesObject, ob_sval);
    AT("text_state", PyASCIIObject, state);
    SHOW("ascii_text", sizeof(PyASCIIObject));
    SHOW("wide_text", sizeof(PyCompactUnicodeObject));
    PyASCIIObject text = {.state.kind = 1};
    SHOW("kind_shift", __builtin_ctz(*(const unsigned *)&text.state));
}

int main(void)
{
    show_threads();
    show_frames();
    show_objects();
}
