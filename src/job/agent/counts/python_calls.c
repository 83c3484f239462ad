#include "job/agent/counts/python_calls.h"

#include "base/words.h"
#include "job/agent/agent.h"
#include "job/agent/counts/call_counts.h"
#include "job/agent/scripts.h"
#include "unwind/python/layout.h"
#include "unwind/python/walk.h"

#include <string.h>

enum {
    RAW_MEMORY = 0,
    FAST_CALL = 0x80,
    TRACE_CALL = 0,
    TRACE_RETURN = 3,
    TRACE_C_RETURN = 6,
    MONITORING_TOOL = 4
};

typedef int audit_hook(const char *event, void *arguments, void *context);
typedef int profile_hook(void *context, void *frame, int event, void *argument);

// PyMemAllocatorEx.
struct allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *others[3];
};

// What we call of Python's. Objects are void pointers.
static struct {
    int (*add_audit_hook)(audit_hook *hook, void *context);
    void (*get_allocator)(int domain, struct allocator *allocator);
    void (*set_allocator)(int domain, struct allocator *allocator);
    int (*is_initialised)(void);
    void (*hold)(void *object), (*release)(void *object);
    void (*clear_error)(void);
    void *(*code_of)(void *frame);
    void *(*interpreter)(void);
    void *(*first_thread)(void *interpreter);
    int (*set_profile)(void *thread, profile_hook *hook, void *context); // needed before 3.12 only
    void *(*from_sys)(const char *name);
    void *(*attribute)(void *object, const char *name);
    void *(*call_method)(void *object, const char *name, const char *format, ...);
    void *(*new_function)(const void *definition, void *self, void *module);
    long (*as_long)(void *object);
    void *none;
} python;

// In the order of those members.
static const char python_names[] =
    "PySys_AddAuditHook\0PyMem_GetAllocator\0PyMem_SetAllocator\0Py_IsInitialized\0"
    "Py_IncRef\0Py_DecRef\0PyErr_Clear\0PyFrame_GetCode\0PyInterpreterState_Main\0"
    "PyInterpreterState_ThreadHead\0_PyEval_SetProfile\0"
    "PySys_GetObject\0PyObject_GetAttrString\0PyObject_CallMethod\0"
    "PyCFunction_NewEx\0PyLong_AsLong\0_Py_NoneStruct\0";

static struct extent runtime;
static unsigned code_offset; // in a frame object, up to 3.10
static bool is_free_threaded, has_monitoring, has_started, is_setting_hooks;
static void *thread_starter; // _thread.start_new_thread

// The code is kept alive, so that no other takes its address.
static __attribute__((noinline)) volatile uint64_t *make_counter(void *code)
{
    uint64_t frame = scripts_python_frame((uint64_t)code);
    volatile uint64_t *counter = call_counter_make((uint64_t)code, 0, &frame, frame != 0);
    if (counter)
        python.hold(code);
    return counter;
}

static void count_call(void *code)
{
    volatile uint64_t *counter = call_counter_find((uint64_t)code, 0) ?: make_counter(code);
    if (counter && is_free_threaded)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    else if (counter)
        ++*counter;
}

// From 3.12 on. None is immortal by then.
static void *on_monitored(__attribute__((unused)) void *self, void *const *arguments, long count)
{
    if (count > 0)
        count_call(arguments[0]);
    return python.none;
}

static bool succeeded(void *result)
{
    python.release(result);
    return result != NULL;
}

static bool start_monitoring(void)
{
    static const struct {
        const char *name;
        __typeof__(on_monitored) *call;
        int flags;
        const char *help;
    } definition = {"sonde", on_monitored, FAST_CALL};
    static const char names[][10] = {"PY_START", "PY_RESUME", "PY_THROW"};
    void *monitoring = python.from_sys("monitoring"),
         *events = monitoring ? python.attribute(monitoring, "events") : NULL;
    void *callback = events ? python.new_function(&definition, NULL, NULL) : NULL;
    if (!callback ||
        !succeeded(python.call_method(monitoring, "use_tool_id", "is", MONITORING_TOOL, "sonde")))
        return false;
    long all = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *event = python.attribute(events, names[i]);
        if (!event || !succeeded(python.call_method(monitoring, "register_callback", "iOO", MONITORING_TOOL,
                                                    event, callback)))
            return false;
        all |= python.as_long(event);
    }
    return succeeded(python.call_method(monitoring, "set_events", "il", MONITORING_TOOL, all));
}

static profile_hook on_profiled;

// Python lists its newest thread first.
static bool hook_newest_thread(void)
{
    is_setting_hooks = true;
    bool is_set = python.set_profile(python.first_thread(python.interpreter()), on_profiled, NULL) == 0;
    is_setting_hooks = false;
    return is_set;
}

// A new thread has yet to run when the call that made it returns, since that holds the GIL.
static __attribute__((noinline)) int on_any_event(void *frame, int event, void *argument)
{
    if (UNLIKELY(argument == thread_starter && event == TRACE_C_RETURN) && !hook_newest_thread())
        python.clear_error();
    if (event == TRACE_CALL && code_offset) {
        count_call(*(void **)((char *)frame + code_offset));
    } else if (event == TRACE_CALL) {
        void *code = python.code_of(frame);
        count_call(code);
        python.release(code);
    }
    return 0;
}

// Before 3.12. The usual events call nothing from here, and so save no registers.
static int on_profiled(__attribute__((unused)) void *context, void *frame, int event, void *argument)
{
    if (event == TRACE_RETURN)
        return 0;
    bool has_code = event == TRACE_CALL && code_offset;
    const struct call_slot *slot =
        has_code ? call_slot_at_once(*(uint64_t *)((char *)frame + code_offset), 0) : NULL;
    if (UNLIKELY(!slot))
        return on_any_event(frame, event, argument);
    ++*slot->counter;
    return 0;
}

static bool start_profiling(void)
{
    void *module = python.call_method(python.from_sys("modules"), "get", "s", "_thread");
    thread_starter = module ? python.attribute(module, "start_new_thread") : NULL;
    return thread_starter && hook_newest_thread();
}

static int on_audit(const char *event, __attribute__((unused)) void *arguments,
                    __attribute__((unused)) void *context)
{
    bool has_failed = false;
    if (!has_started) {
        has_started =
            python.is_initialised() && (strcmp(event, "exec") == 0 || text_after(event, "cpython.run_"));
        has_failed = has_started && !(has_monitoring ? start_monitoring() : start_profiling());
    } else if (!has_monitoring) {
        has_failed = !is_setting_hooks && strcmp(event, "sys.setprofile") == 0;
    }
    if (has_failed) {
        python.clear_error();
        channel_note(&agent.channel, NOTE_CALLS_NOT_COUNTED, 0);
    }
    return 0;
}

// An audit hook is the one way to be called when Python is ready. But Python frees the hook's entry at its
// end, with an allocator that it has yet to choose, and the C library's may not work yet either. So the first
// hook's entry is this, and at its first call it takes itself off the list in favour of a proper one.
static uint64_t first_entry[8]; // starts with the next entry

static void *lend_first_entry(__attribute__((unused)) void *context, size_t size)
{
    return size <= sizeof first_entry ? first_entry : NULL;
}

static int on_first_audit(__attribute__((unused)) const char *event, __attribute__((unused)) void *arguments,
                          __attribute__((unused)) void *context)
{
    for (uint64_t *word = (uint64_t *)runtime.start; word < (uint64_t *)runtime.end; word++)
        if (*word == (uint64_t)first_entry) {
            *word = first_entry[0];
            python.add_audit_hook(on_audit, NULL);
            break;
        }
    return 0;
}

void python_calls_prepare(struct exported exported, const struct interpreter *interpreter)
{
    if (runtime.start)
        return;
    runtime = exported.find(exported.module, "_PyRuntime");
    uint32_t minor = interpreter->version & 0xff;
    is_free_threaded = interpreter->facts[PYTHON_IS_FREE_THREADED];
    has_monitoring = minor >= 12;
    code_offset = minor <= 10 ? python_layout(minor, false)->code : 0;
    char *member = (char *)&python;
    for (const char *name = python_names; *name; name += strlen(name) + 1, member += sizeof(void *)) {
        uint64_t address = exported.find(exported.module, name).start;
        memcpy(member, &address, sizeof address);
        if (!address && !(has_monitoring && member == (char *)&python.set_profile)) {
            channel_note(&agent.channel, NOTE_CALLS_NOT_COUNTED, 0);
            return;
        }
    }
    struct allocator usual;
    python.get_allocator(RAW_MEMORY, &usual);
    struct allocator lender = usual;
    lender.allocate = lend_first_entry;
    python.set_allocator(RAW_MEMORY, &lender);
    python.add_audit_hook(on_first_audit, NULL);
    python.set_allocator(RAW_MEMORY, &usual);
}
