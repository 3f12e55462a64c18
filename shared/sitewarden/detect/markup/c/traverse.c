/* How does a walk get through plain elements without Python?

This is `Walk._traverse` of walk.py, with a short cut for each element whose tag, attributes and link Python calls
plain. Any other goes to `Walk._open` and `Walk._leave`. The state is the walk's own, so the two can take turns. */

#include "accelerator.h"

enum { OTHER, INLINE, BLOCK, ANCHOR, CELL, ROW, BREAK, UNREAD }; /* `_Kind` in walk.py. */
enum { REGION, CONTEXT, HIDDEN, KEEPS_LINES };                   /* The first fields of `Scope`. */

#define FIELDS(X) X(blocks) X(_parts) X(_links) X(_marked) X(_scope) X(_element) X(_aside) X(_cells) X(_rows)
#define METHODS(X) X(_open) X(_leave) X(_join_row) X(_end_empty_link) X(rstrip)
#define DECLARE(name) PyObject *name;

static struct {
    FIELDS(DECLARE) METHODS(DECLARE)
} names;
static PyObject *nothing, *between_cells;

bool name_the_fields(void) {
#define INTERN(name) (names.name = PyUnicode_InternFromString(#name)) &&
    return FIELDS(INTERN) METHODS(INTERN)(nothing = PyUnicode_FromString("")) &&
           (between_cells = PyUnicode_FromString(" | "));
}

/* An open element. It holds what `_open` returned, the element round a block, or the list that a link is in. */
typedef struct {
    Node *node;
    long kind;
    PyObject *held;
    Py_ssize_t parts, blocks, cells, rows;
} Frame;

typedef struct {
    PyObject *self, *tidy;
    View *top;
    PyTypeObject *block_type;
    Memo tags, attributes, classes, ids, references;
    FIELDS(DECLARE) /* Copies of the fields of `self`. */
    Frame *stack;
    Py_ssize_t depth, max_depth;
} Walk;

/* Functions that return a bool return false when an exception is set. */

static bool load(Walk *walk) {
#define LOAD(name) \
    Py_XSETREF(walk->name, PyObject_GetAttr(walk->self, names.name)); \
    if (!walk->name) \
        return false;
    FIELDS(LOAD)
    if (PyList_Check(walk->blocks) && PyList_Check(walk->_parts) && PyList_Check(walk->_links) &&
        PyList_Check(walk->_marked) && PyTuple_Check(walk->_scope) && PyTuple_GET_SIZE(walk->_scope) > KEEPS_LINES &&
        PyLong_Check(walk->_aside) && PyLong_Check(walk->_cells) && PyLong_Check(walk->_rows))
        return true;
    PyErr_SetString(PyExc_TypeError, "a field of the walk has another type than the accelerator was built for");
    return false;
}

/* These three take over the new reference that they are given, which may be NULL after an error. */

static bool store(Walk *walk, PyObject *name, PyObject **copy, PyObject *value) {
    if (!value)
        return false;
    Py_SETREF(*copy, value);
    return PyObject_SetAttr(walk->self, name, value) == 0;
}

static bool append(PyObject *list, PyObject *item) {
    bool done = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return done;
}

static PyObject *call(Walk *walk, PyObject *name, PyObject *arguments) {
    PyObject *method = arguments ? PyObject_GetAttr(walk->self, name) : NULL;
    PyObject *result = method ? PyObject_CallObject(method, arguments) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(arguments);
    if (result && !load(walk))
        Py_CLEAR(result);
    return result;
}

static bool run(Walk *walk, PyObject *name, PyObject *arguments) {
    PyObject *result = call(walk, name, arguments);
    Py_XDECREF(result);
    return result != NULL;
}

#define STORE(name, value) store(walk, names.name, &walk->name, value)
#define NUMBER(name) PyLong_AsSsize_t(walk->name)
#define COUNT(name) PyList_GET_SIZE(walk->name)
#define SCOPE(field) PyTuple_GET_ITEM(walk->_scope, field)

static bool is_blank(PyObject *text) {
    if (!PyUnicode_Check(text))
        return false;
    for (Py_ssize_t at = 0; at < PyUnicode_GET_LENGTH(text); at++)
        if (!Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(text, at)))
            return false;
    return true;
}

/* Tuples of strings are in no cycle, and the collector would go through those of a large page again and again. */
static PyObject *untracked(PyObject *tuple) {
    if (tuple)
        PyObject_GC_UnTrack(tuple);
    return tuple;
}

static bool add_block(Walk *walk, PyObject *text) {
    PyObject *links = untracked(PyList_AsTuple(walk->_links)), *marked = PyList_AsTuple(walk->_marked);
    PyObject *fields[] = {text, SCOPE(REGION), nothing, links, SCOPE(CONTEXT), walk->_element, marked, SCOPE(HIDDEN)};
    Py_ssize_t size = sizeof fields / sizeof *fields;
    PyObject *block = links && marked ? walk->block_type->tp_alloc(walk->block_type, size) : NULL;
    for (Py_ssize_t at = 0; block && at < size; at++)
        PyTuple_SET_ITEM(block, at, Py_NewRef(fields[at]));
    Py_XDECREF(links);
    Py_XDECREF(marked);
    if (!append(walk->blocks, untracked(block)))
        return false;
    return (!COUNT(_links) && !COUNT(_marked)) || (STORE(_links, PyList_New(0)) && STORE(_marked, PyList_New(0)));
}

/* Printable ASCII with single spaces is tidy as it is. */
static bool add_line(Walk *walk, int kind, const void *data, Py_ssize_t length, bool is_tidy) {
    PyObject *text = PyUnicode_FromKindAndData(kind, data, length);
    if (text && !is_tidy)
        Py_SETREF(text, PyObject_CallOneArg(walk->tidy, text));
    if (text && NUMBER(_cells) && (!is_tidy || PyUnicode_READ(kind, data, length - 1) == '|'))
        Py_SETREF(text, PyObject_CallMethodOneArg(text, names.rstrip, between_cells));
    bool done = text && (PyObject_Not(text) == 1 || add_block(walk, text));
    Py_XDECREF(text);
    return done;
}

static inline bool add_lines(Walk *walk, PyObject *raw, int kind, void *line) {
    const void *data = PyUnicode_DATA(raw);
    bool keeps_lines = SCOPE(KEEPS_LINES) == Py_True, is_tidy = true, owes_space = false;
    Py_ssize_t length = 0;
    for (Py_ssize_t at = 0, end = PyUnicode_GET_LENGTH(raw); at < end; at++) {
        Py_UCS4 character = PyUnicode_READ(kind, data, at);
        bool is_plain = character > ' ' && character < 0x7f;
        if (is_plain || !Py_UNICODE_ISSPACE(character)) {
            PyUnicode_WRITE(kind, line, length, ' ');
            length += owes_space;
            PyUnicode_WRITE(kind, line, length++, character);
            is_tidy &= is_plain;
            owes_space = false;
        } else if (keeps_lines && character != ' ' && Py_UNICODE_ISLINEBREAK(character)) {
            if (length && !add_line(walk, kind, line, length, is_tidy))
                return false;
            length = 0, is_tidy = true, owes_space = false;
        } else {
            owes_space = length > 0;
        }
    }
    return !length || add_line(walk, kind, line, length, is_tidy);
}

static bool end_block(Walk *walk) {
    Py_ssize_t from = NUMBER(_aside), to = COUNT(_parts);
    if (from >= to)
        return true;
    PyObject *own = from ? PyList_GetSlice(walk->_parts, from, to) : Py_NewRef(walk->_parts);
    PyObject *raw = own ? PyUnicode_Join(nothing, own) : NULL;
    Py_XDECREF(own);
    if (!raw)
        return false;
    int kind = PyUnicode_KIND(raw);
    void *line = PyMem_Malloc((size_t)PyUnicode_GET_LENGTH(raw) * kind);
    if (!line)
        PyErr_NoMemory();
    /* With a constant, the compiler makes a loop of its own for the usual width. */
    bool done = line && PyList_SetSlice(walk->_parts, from, to, NULL) == 0 &&
                (kind == 1 ? add_lines(walk, raw, 1, line) : add_lines(walk, raw, kind, line));
    PyMem_Free(line);
    Py_DECREF(raw);
    return done;
}

static bool add_text(Walk *walk, TextNode *node) {
    PyObject *text = decoded(node->text);
    bool done = text && ((!COUNT(_parts) && is_blank(text)) || PyList_Append(walk->_parts, text) == 0);
    Py_XDECREF(text);
    return done;
}

/* The kind of the tag if all else about the element is plain, else OTHER, and -1 on an error. */
static long kind_of(Walk *walk, Node *element, long kind, PyObject **classes, PyObject **target) {
    Span reference = {"", 0};
    for (Attribute *each = first_attribute(element); each; each = next_attribute(each)) {
        Span name = name_of(each);
        Memo *memo = spells(name, "class") ? &walk->classes : spells(name, "id") ? &walk->ids : &walk->attributes;
        Answer *is_plain = ask(memo, memo == &walk->attributes ? name : value_of(each));
        if (!is_plain || is_plain->answer != Py_True)
            return is_plain ? OTHER : -1;
        if (memo == &walk->classes)
            *classes = is_plain->text;
        if (spells(name, "href"))
            reference = value_of(each);
    }
    if (kind != ANCHOR)
        return kind;
    Answer *link = ask(&walk->references, without_plain_fragment(reference));
    if (!link)
        return -1;
    *target = link->answer;
    return *target == Py_None || SCOPE(KEEPS_LINES) == Py_True ? OTHER : PyObject_Not(*target) == 1 ? INLINE : ANCHOR;
}

/* Opens an element, and moves `node` to its first child that is to be read. */
static bool enter(Walk *walk, Node **node) {
    Node *element = *node;
    Answer *tag = ask(&walk->tags, tag_of(element));
    long own = tag ? PyLong_AsLong(tag->answer) : -1, kind = own;
    PyObject *classes = nothing, *target = NULL;
    if (own == UNREAD || (own > 0 && walk->depth + 1 >= walk->max_depth))
        kind = OTHER;
    else if (own > 0)
        kind = kind_of(walk, element, own, &classes, &target);
    if (kind < 0)
        return false;
    PyObject *opened = NULL;
    if (kind == OTHER) {
        PyObject *view = view_of(element, walk->top);
        if (!(opened = call(walk, names._open, Py_BuildValue("NOn", view, tag->text, walk->depth + 1))))
            return false;
    }
    if (walk->depth >= walk->max_depth) {
        Py_XDECREF(opened);
        PyErr_SetString(PyExc_RuntimeError, "the walk went past its greatest depth");
        return false;
    }
    Frame *frame = &walk->stack[walk->depth++];
    *frame = (Frame){element, kind, opened, COUNT(_parts), COUNT(blocks), 0, 0};
    *node = own == UNREAD ? NULL : element->first_child;
    switch (kind) {
    case BREAK:
        return end_block(walk);
    case ANCHOR:
        frame->held = Py_NewRef(walk->_links);
        return PyList_Append(walk->_links, target) == 0;
    case CELL:
        return (NUMBER(_cells) <= 1 || PyList_Append(walk->_parts, between_cells) == 0) &&
               STORE(_cells, PyLong_FromSsize_t(NUMBER(_cells) + 1));
    case BLOCK:
    case ROW:
        frame->held = Py_NewRef(walk->_element);
        if (!end_block(walk) || !STORE(_element, untracked(PyTuple_Pack(3, frame->held, tag->text, classes))))
            return false;
        frame->blocks = COUNT(blocks), frame->cells = NUMBER(_cells), frame->rows = NUMBER(_rows) + 1;
        return kind == BLOCK || (STORE(_cells, PyLong_FromLong(1)) && STORE(_rows, PyLong_FromSsize_t(frame->rows)));
    }
    return true;
}

static bool leave_anchor(Walk *walk, Frame *frame) {
    if (frame->held != walk->_links)
        return true;
    for (Py_ssize_t at = frame->parts; at < COUNT(_parts); at++)
        if (!is_blank(PyList_GET_ITEM(walk->_parts, at)))
            return true;
    return run(walk, names._end_empty_link, Py_BuildValue("(n)", frame->blocks));
}

/* A row whose cells hold only inline text is one block already. */
static bool leave_row(Walk *walk, Frame *frame) {
    bool is_joined = COUNT(blocks) == frame->blocks;
    return end_block(walk) && STORE(_cells, PyLong_FromSsize_t(frame->cells)) &&
           ((is_joined && COUNT(blocks) <= frame->blocks + 1) ||
            run(walk, names._join_row, Py_BuildValue("nOn", frame->blocks, walk->_element, frame->rows)));
}

static bool leave(Walk *walk, Frame *frame) {
    switch (frame->kind) {
    case OTHER:
        return run(walk, names._leave, Py_NewRef(frame->held));
    case ANCHOR:
        return leave_anchor(walk, frame);
    case BLOCK:
    case ROW:
        return (frame->kind == ROW ? leave_row(walk, frame) : end_block(walk)) &&
               STORE(_element, Py_NewRef(frame->held));
    }
    return true;
}

static bool go_through(Walk *walk) {
    Node *node = walk->top->node->first_child;
    bool ok = load(walk);
    while (ok && (node || walk->depth)) {
        if (!node) {
            Frame *frame = &walk->stack[--walk->depth];
            ok = leave(walk, frame);
            Py_XDECREF(frame->held);
            node = frame->node->next;
        } else if (node->type == ELEMENT_NODE) {
            ok = enter(walk, &node);
        } else {
            ok = node->type != TEXT_NODE || add_text(walk, (TextNode *)node);
            node = node->next;
        }
    }
    return ok;
}

PyObject *traverse(PyObject *module, PyObject *arguments) {
    Walk it = {0}, *walk = &it;
    Memo *memos[] = {&it.tags, &it.attributes, &it.classes, &it.ids, &it.references};
    if (!PyArg_ParseTuple(arguments, "OO!(OOOOO)O!On", &it.self, view_type, &it.top, &it.tags.rule,
                          &it.attributes.rule, &it.classes.rule, &it.ids.rule, &it.references.rule, &PyType_Type,
                          &it.block_type, &it.tidy, &it.max_depth))
        return NULL;
    if (!PyType_IsSubtype(it.block_type, &PyTuple_Type))
        return PyErr_Format(PyExc_TypeError, "a block must be a tuple");
    if (!(it.stack = PyMem_New(Frame, it.max_depth)))
        return PyErr_NoMemory();
    bool ok = go_through(walk);
    while (it.depth)
        Py_XDECREF(it.stack[--it.depth].held);
    PyMem_Free(it.stack);
    for (size_t at = 0; at < sizeof memos / sizeof *memos; at++)
        forget(memos[at]);
#define RELEASE(name) Py_XDECREF(walk->name);
    FIELDS(RELEASE)
    return ok ? Py_NewRef(Py_None) : NULL;
}
