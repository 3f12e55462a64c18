/* How deep could this markup nest at most?

Here an end tag closes only the last open element, so whatever the estimate of `nesting.py` leaves open is open here
too. Both skip the same comments, scripts and closed shapes. */

#include "accelerator.h"

enum { NESTS, VOID, REOPENED }; /* The answers of `_nature` in nesting.py. */

typedef struct {
    Span name;
    bool is_reopened;
} Open;

/* The markup ends in a NUL, as all bytes objects do, and that stops each comparison. */
static bool starts(const char *at, const char *word) {
    while (*word && Py_TOLOWER(*at) == *word)
        at++, word++;
    return !*word;
}

static bool is_alike(Span one, Span other) {
    size_t at = 0;
    while (at < one.length && at < other.length && Py_TOLOWER(one.data[at]) == Py_TOLOWER(other.data[at]))
        at++;
    return at == one.length && at == other.length;
}

static const char *find(const char *at, const char *end, const char *word) {
    while ((at = memchr(at, word[0], (size_t)(end - at))) && !starts(at, word))
        at++;
    return at ? at : end;
}

static bool opens(const char *at, const char *word) {
    return starts(at, word) && !Py_ISALNUM(at[strlen(word)]) && at[strlen(word)] != '_';
}

static bool is_self_closed(const char *at, const char *end) {
    while (at < end && *at != '<' && *at != '>')
        at++;
    return *at == '>' && at[-1] == '/';
}

PyObject *measure_nesting(PyObject *module, PyObject *arguments) {
    PyObject *markup;
    Memo natures = {0};
    Py_ssize_t limit, tags = 0, depth = 0, deepest = 0, reopened = 0, most_reopened = 0;
    if (!PyArg_ParseTuple(arguments, "SOn", &markup, &natures.rule, &limit))
        return NULL;
    Open *open = PyMem_New(Open, limit);
    if (!open)
        return PyErr_NoMemory();
    const char *at = PyBytes_AS_STRING(markup), *end = at + PyBytes_GET_SIZE(markup);
    bool in_drawing = false, is_sure = true;
    while (is_sure && (at = memchr(at, '<', (size_t)(end - at)))) {
        at++;
        in_drawing = in_drawing && !starts(at, "/svg") && !starts(at, "div") && !starts(at, "p>");
        if (!in_drawing && starts(at, "!--")) {
            at = find(at + 3, end, "-->");
            continue;
        }
        bool is_end = *at == '/';
        Span name = {at += is_end, 0};
        while (*at > ' ' && *at < 0x7f && *at != '/' && *at != '>' && *at != '<')
            at++;
        name.length = (size_t)(at - name.data);
        /* Where a name with other characters ends, what it is in lower case, and what `<<` means is left to Python. */
        bool is_tag = Py_ISALPHA(*name.data);
        is_sure = at == end || *at == '>' || *at == '/' || Py_ISSPACE(*at) || (!is_tag && name.length);
        if (!is_tag)
            continue;
        if (!is_end && !in_drawing && opens(name.data, "script")) {
            at = find(at, end, "</script");
            continue;
        }
        in_drawing = in_drawing || (!is_end && opens(name.data, "svg"));
        if (!is_end && in_drawing && is_self_closed(at, end))
            continue;
        tags++;
        if (is_end) {
            if (depth && is_alike(open[depth - 1].name, name))
                reopened -= open[--depth].is_reopened;
            continue;
        }
        Answer *known = ask(&natures, name);
        long nature = known ? PyLong_AsLong(known->answer) : -1;
        is_sure = is_sure && nature >= 0 && depth < limit;
        if (is_sure && nature != VOID) {
            open[depth++] = (Open){name, nature == REOPENED};
            reopened += nature == REOPENED;
            deepest = Py_MAX(deepest, depth);
            most_reopened = Py_MAX(most_reopened, reopened);
        }
    }
    PyMem_Free(open);
    forget(&natures);
    if (PyErr_Occurred())
        return NULL;
    return is_sure ? Py_BuildValue("nnn", tags, deepest, most_reopened) : Py_NewRef(Py_None);
}
