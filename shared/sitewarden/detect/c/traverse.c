/* How does a walk get through plain elements without Python?

This is `Walk._traverse` of walk.py, with a short cut for each element whose tag, attributes and link Python calls
plain. Any other goes to `Walk._open`. The state is the walk's own: it is saved before each call, and loaded after. */

#include "accelerator.h"

enum { OTHER, INLINE, BLOCK, ANCHOR, CELL, ROW, BREAK, UNREAD, OTHER_BLOCK, SCOPED }; /* `_Kind` in walk.py. */
enum { REGION, CONTEXT, HIDDEN, KEEPS_LINES }; /* The first fields of `Scope`. */

#define FIELDS(X) X(blocks) X(_parts) X(_links) X(_marked) X(_scope) X(_element) X(_aside) X(_cells) X(_rows)
#define METHODS(X) X(_open) X(_join_row) X(_end_empty_link) X(rstrip)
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

/* An open element. It holds what `_open` returned, the element round a block, or the list that a link is in, and the
counts of the walk when it opened. */
typedef struct {
    Node *node;
    long kind;
    PyObject *held, *outer_scope;
    Py_ssize_t parts, blocks, cells, rows;
} Frame;

typedef struct {
    PyObject *self, *tidy, *scope_of_tag;
    View *top;
    PyTypeObject *block_type;
    Memo tags, attributes, classes, references;
    FIELDS(DECLARE) /* Copies of the fields of `self`. */
    Buffer pieces;  /* The spans of text that come after `_parts`, and that Python has not needed to see. */
    Buffer text;    /* Of the block that is being ended. */
    Frame *stack;
    Py_ssize_t depth, max_depth;
} Walk;

/* Functions that return a bool return false when an exception is set. */

#define NUMBER(name) PyLong_AsSsize_t(walk->name)
#define COUNT(name) PyList_GET_SIZE(walk->name)
#define SCOPE(field) PyTuple_GET_ITEM(walk->_scope, field)
#define PIECES ((Py_ssize_t)(walk->pieces.length / sizeof(Span)))
#define PIECE(at) ((Span *)walk->pieces.data)[at]

/* These two take over the new reference that they are given, which may be NULL after an error. */

static bool set(PyObject **field, PyObject *value) {
    if (value)
        Py_XSETREF(*field, value);
    return value != NULL;
}

static bool append(PyObject *list, PyObject *item) {
    bool done = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return done;
}

static bool load(Walk *walk) {
#define LOAD(name) set(&walk->name, PyObject_GetAttr(walk->self, names.name)) &&
    if (!(FIELDS(LOAD) true))
        return false;
    if (PyList_Check(walk->blocks) && PyList_Check(walk->_parts) && PyList_Check(walk->_links) &&
        PyList_Check(walk->_marked) && PyTuple_Check(walk->_scope) && PyTuple_GET_SIZE(walk->_scope) > KEEPS_LINES &&
        NUMBER(_aside) >= 0 && PyLong_Check(walk->_cells) && PyLong_Check(walk->_rows))
        return true;
    PyErr_SetString(PyExc_TypeError, "a field of the walk has another type than the accelerator was built for");
    return false;
}

static bool save(Walk *walk) {
    for (Py_ssize_t at = 0; at < PIECES; at++)
        if (!append(walk->_parts, decoded(PIECE(at))))
            return false;
    walk->pieces.length = 0;
#define SAVE(name) PyObject_SetAttr(walk->self, names.name, walk->name) == 0
    return SAVE(_links) && SAVE(_marked) && SAVE(_scope) && SAVE(_element) && SAVE(_cells) && SAVE(_rows);
}

/* Calls a method of the walk, and takes over its arguments, which begin with the walk. */
static PyObject *call(Walk *walk, PyObject *name, PyObject *arguments) {
    PyObject *result = NULL;
    if (arguments && save(walk))
        result = PyObject_VectorcallMethod(name, &PyTuple_GET_ITEM(arguments, 0), PyTuple_GET_SIZE(arguments), NULL);
    Py_XDECREF(arguments);
    if (result && !load(walk))
        Py_CLEAR(result);
    return result;
}

static bool succeeded(PyObject *result) {
    Py_XDECREF(result);
    return result != NULL;
}

static bool run(Walk *walk, PyObject *function) {
    return function == Py_None || (save(walk) && succeeded(PyObject_CallNoArgs(function)) && load(walk));
}

/* Reads one character. One of four bytes is given as U+FFFD, byte by byte: neither is a space, or sure to be tidy. */
static inline Py_UCS4 next_character(const unsigned char **at, const unsigned char *end) {
    const unsigned char *first = *at;
    int size = *first < 0xc2 ? 1 : *first < 0xe0 ? 2 : *first < 0xf0 ? 3 : 1;
    if (size == 1 || size > end - first)
        return *(*at)++ < 0x80 ? *first : 0xfffd;
    *at += size;
    return size == 2 ? (first[0] & 0x1f) << 6 | (first[1] & 0x3f)
                     : (first[0] & 0x0f) << 12 | (first[1] & 0x3f) << 6 | (first[2] & 0x3f);
}

static bool is_blank(Span text) {
    for (const unsigned char *at = (const void *)text.data, *end = at + text.length; at < end;) {
        Py_UCS4 character = next_character(&at, end); /* The macro below reads its argument twice. */
        if (!Py_UNICODE_ISSPACE(character))
            return false;
    }
    return true;
}

/* A part or, after those, a piece. Its data is NULL on an error. */
static Span part_at(Walk *walk, Py_ssize_t at) {
    if (at >= COUNT(_parts))
        return PIECE(at - COUNT(_parts));
    Py_ssize_t length = 0;
    const char *data = PyUnicode_AsUTF8AndSize(PyList_GET_ITEM(walk->_parts, at), &length);
    return (Span){data, (size_t)length};
}

/* Tuples of strings are in no cycle, and the collector would go through those of a large page again and again. */
static PyObject *untracked(PyObject *tuple) {
    if (tuple)
        PyObject_GC_UnTrack(tuple);
    return tuple;
}

static bool add_block(Walk *walk, PyObject *text) {
    PyObject *links = untracked(PyList_AsTuple(walk->_links)), *marked = PyList_AsTuple(walk->_marked);
    PyObject *fields = NULL;
    if (links && marked)
        fields = PyTuple_Pack(8, text, SCOPE(REGION), nothing, links, SCOPE(CONTEXT), walk->_element, marked,
                              SCOPE(HIDDEN));
    PyObject *arguments = fields ? PyTuple_Pack(1, fields) : NULL;
    PyObject *block = arguments ? PyTuple_Type.tp_new(walk->block_type, arguments, NULL) : NULL;
    Py_XDECREF(links);
    Py_XDECREF(marked);
    Py_XDECREF(fields);
    Py_XDECREF(arguments);
    if (!append(walk->blocks, untracked(block)))
        return false;
    return (!COUNT(_links) && !COUNT(_marked)) ||
           (set(&walk->_links, PyList_New(0)) && (!COUNT(_marked) || set(&walk->_marked, PyList_New(0))));
}

static bool add_line(Walk *walk, Span line, bool is_tidy) {
    PyObject *text = decoded(line);
    if (text && !is_tidy)
        Py_SETREF(text, PyObject_CallOneArg(walk->tidy, text));
    if (text && NUMBER(_cells) && (!is_tidy || line.data[line.length - 1] == '|'))
        Py_SETREF(text, PyObject_CallMethodOneArg(text, names.rstrip, between_cells));
    bool done = text && (PyObject_Not(text) == 1 || add_block(walk, text));
    Py_XDECREF(text);
    return done;
}

/* Latin letters, punctuation and currency signs, which no normal form of `tidy` changes. */
static inline bool is_stable(Py_UCS4 character) {
    return (character < 0x300 || (character >= 0x2010 && character < 0x20d0)) && Py_UNICODE_ISPRINTABLE(character);
}

/* Makes single spaces, in place: what is written never overtakes what is read. */
static bool add_lines(Walk *walk) {
    char *line = walk->text.data, *to = line;
    const unsigned char *at = (const void *)line, *end = at + walk->text.length;
    bool keeps_lines = SCOPE(KEEPS_LINES) == Py_True, is_tidy = true, after_space = true;
    while (true) {
        /* Without a branch on spaces, which come too irregularly to be predicted. */
        for (; at < end && *at >= ' ' && *at < 0x7f; at++) {
            bool is_space = *at == ' ';
            *to = (char)*at;
            to += !(is_space & after_space);
            after_space = is_space;
        }
        const unsigned char *start = at;
        Py_UCS4 character = at < end ? next_character(&at, end) : '\n';
        if (!Py_UNICODE_ISSPACE(character)) {
            while (start < at)
                *to++ = (char)*start++;
            is_tidy = is_tidy && is_stable(character), after_space = false;
        } else if (start == end || (keeps_lines && Py_UNICODE_ISLINEBREAK(character))) {
            if (to > line && !add_line(walk, (Span){line, (size_t)(to - line) - after_space}, is_tidy))
                return false;
            if (start == end)
                return true;
            to = line, is_tidy = after_space = true;
        } else if (!after_space) {
            *to++ = ' ', after_space = true;
        }
    }
}

static bool end_block(Walk *walk) {
    Py_ssize_t from = NUMBER(_aside), to = COUNT(_parts) + PIECES;
    if (from >= to)
        return true;
    walk->text.length = 0;
    for (Py_ssize_t at = from; at < to; at++) {
        Span part = part_at(walk, at);
        if (!part.data || !extend(&walk->text, part.data, part.length))
            return false;
    }
    walk->pieces.length = 0;
    return (from >= COUNT(_parts) || PyList_SetSlice(walk->_parts, from, to, NULL) == 0) && add_lines(walk);
}

static bool add_text(Walk *walk, Span text) {
    bool is_dropped = !text.data || (!COUNT(_parts) && !PIECES && text.length && is_blank(text));
    return is_dropped || extend(&walk->pieces, &text, sizeof text);
}

/* An attribute is plain or not by its name, or has a rule for its value. -1 on an error. */
static int judge(PyObject *answer, Attribute *attribute) {
    if (PyBool_Check(answer))
        return answer == Py_True;
    PyObject *value = decoded(value_of(attribute)), *verdict = value ? PyObject_CallOneArg(answer, value) : NULL;
    int is_plain = verdict ? verdict == Py_True : -1;
    Py_XDECREF(value);
    Py_XDECREF(verdict);
    return is_plain;
}

/* The kind of the tag if all else about the element is plain, else OTHER, and -1 on an error. */
static long kind_of(Walk *walk, Node *element, long kind, PyObject **classes, PyObject **target) {
    Span reference = {"", 0};
    for (Attribute *each = first_attribute(element); each; each = next_attribute(each)) {
        Span name = name_of(each);
        bool is_class = spells(name, "class");
        Answer *known = is_class ? ask(&walk->classes, value_of(each)) : ask_name(&walk->attributes, name);
        int is_plain = known ? judge(known->answer, each) : -1;
        if (is_plain != 1)
            return is_plain ? -1 : OTHER;
        if (is_class)
            *classes = known->text;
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

static bool enter_scope(Walk *walk, Frame *frame, PyObject *tag) {
    frame->outer_scope = Py_NewRef(walk->_scope);
    PyObject *inner = PyObject_CallFunctionObjArgs(walk->scope_of_tag, walk->_scope, tag, NULL);
    if (inner && !Py_IS_TYPE(inner, Py_TYPE(walk->_scope))) {
        Py_CLEAR(inner);
        PyErr_SetString(PyExc_TypeError, "the rule for scopes must give a scope");
    }
    return set(&walk->_scope, inner);
}

/* Opens an element, and moves `node` to its first child that is to be read. */
static bool enter(Walk *walk, Node **node) {
    Node *element = *node;
    Answer *tag = ask_name(&walk->tags, tag_of(element));
    long own = tag ? PyLong_AsLong(tag->answer) : -1, kind = own;
    PyObject *classes = nothing, *target = NULL;
    /* Python is the one to refuse an element that is too deep. */
    if (own == UNREAD || own == OTHER_BLOCK || (own > 0 && walk->depth + 1 >= walk->max_depth))
        kind = OTHER;
    else if (own > 0)
        kind = kind_of(walk, element, own, &classes, &target);
    if (kind < 0)
        return false;
    PyObject *opened = NULL;
    if (kind == OTHER) {
        if ((own == BLOCK || own == ROW || own == SCOPED || own == OTHER_BLOCK) && !end_block(walk))
            return false;
        PyObject *view = view_of(element, walk->top);
        if (!(opened = call(walk, names._open, Py_BuildValue("ONOn", walk->self, view, tag->text, walk->depth + 1))))
            return false;
    }
    if (walk->depth >= walk->max_depth) {
        Py_XDECREF(opened);
        PyErr_SetString(PyExc_RuntimeError, "the walk went past its greatest depth");
        return false;
    }
    Frame *frame = &walk->stack[walk->depth++];
    *frame = (Frame){element, kind, opened, NULL, COUNT(_parts) + PIECES, COUNT(blocks), 0, 0};
    *node = own == UNREAD ? NULL : element->first_child;
    switch (kind) {
    case BREAK:
        return end_block(walk);
    case ANCHOR:
        frame->held = Py_NewRef(walk->_links);
        return PyList_Append(walk->_links, target) == 0;
    case CELL:
        return (NUMBER(_cells) <= 1 || add_text(walk, (Span){" | ", 3})) &&
               set(&walk->_cells, PyLong_FromSsize_t(NUMBER(_cells) + 1));
    case BLOCK:
    case ROW:
    case SCOPED:
        frame->held = Py_NewRef(walk->_element);
        if (!end_block(walk) || !set(&walk->_element, untracked(PyTuple_Pack(3, frame->held, tag->text, classes))))
            return false;
        if (kind == SCOPED)
            return enter_scope(walk, frame, tag->text);
        frame->blocks = COUNT(blocks), frame->cells = NUMBER(_cells), frame->rows = NUMBER(_rows) + 1;
        return kind == BLOCK ||
               (set(&walk->_cells, PyLong_FromLong(1)) && set(&walk->_rows, PyLong_FromSsize_t(frame->rows)));
    }
    return true;
}

static bool leave_anchor(Walk *walk, Frame *frame) {
    if (frame->held != walk->_links)
        return true;
    for (Py_ssize_t at = frame->parts; at < COUNT(_parts) + PIECES; at++) {
        Span part = part_at(walk, at);
        if (!part.data || !is_blank(part))
            return part.data != NULL;
    }
    return succeeded(call(walk, names._end_empty_link, Py_BuildValue("On", walk->self, frame->blocks)));
}

/* A row whose cells hold only inline text is one block already. */
static bool leave_row(Walk *walk, Frame *frame) {
    bool is_joined = COUNT(blocks) == frame->blocks;
    return end_block(walk) && set(&walk->_cells, PyLong_FromSsize_t(frame->cells)) &&
           ((is_joined && COUNT(blocks) <= frame->blocks + 1) ||
            succeeded(call(walk, names._join_row,
                           Py_BuildValue("OnOn", walk->self, frame->blocks, walk->_element, frame->rows))));
}

static bool leave_other(Walk *walk, Frame *frame) {
    PyObject *outer, *leave, *restore;
    return PyArg_UnpackTuple(frame->held, "_open", 3, 3, &outer, &leave, &restore) && run(walk, leave) &&
           (walk->_element == outer || (end_block(walk) && set(&walk->_element, Py_NewRef(outer)))) &&
           run(walk, restore);
}

static bool leave(Walk *walk, Frame *frame) {
    switch (frame->kind) {
    case OTHER:
        return leave_other(walk, frame);
    case ANCHOR:
        return leave_anchor(walk, frame);
    case BLOCK:
    case ROW:
    case SCOPED:
        return (frame->kind == ROW ? leave_row(walk, frame) : end_block(walk)) &&
               set(&walk->_element, Py_NewRef(frame->held)) &&
               (frame->kind != SCOPED || set(&walk->_scope, Py_NewRef(frame->outer_scope)));
    }
    return true;
}

static void release(Frame *frame) {
    Py_XDECREF(frame->held);
    Py_XDECREF(frame->outer_scope);
}

static bool go_through(Walk *walk) {
    Node *node = walk->top->node->first_child;
    bool ok = load(walk);
    while (ok && (node || walk->depth)) {
        if (!node) {
            Frame *frame = &walk->stack[--walk->depth];
            ok = leave(walk, frame);
            release(frame);
            node = frame->node->next;
        } else if (node->type == ELEMENT_NODE) {
            ok = enter(walk, &node);
        } else {
            ok = node->type != TEXT_NODE || add_text(walk, ((TextNode *)node)->text);
            node = node->next;
        }
    }
    return ok && save(walk);
}

PyObject *traverse(PyObject *module, PyObject *arguments) {
    Walk it = {0}, *walk = &it;
    Memo *memos[] = {&it.tags, &it.attributes, &it.classes, &it.references};
    if (!PyArg_ParseTuple(arguments, "OO!(OOOO)OO!On", &it.self, view_type, &it.top, &it.tags.rule, &it.attributes.rule,
                          &it.classes.rule, &it.references.rule, &it.scope_of_tag, &PyType_Type, &it.block_type,
                          &it.tidy, &it.max_depth))
        return NULL;
    if (!PyType_IsSubtype(it.block_type, &PyTuple_Type))
        return PyErr_Format(PyExc_TypeError, "a block must be a tuple");
    if (!(it.stack = PyMem_New(Frame, it.max_depth)))
        return PyErr_NoMemory();
    bool ok = go_through(walk);
    while (it.depth)
        release(&it.stack[--it.depth]);
    PyMem_Free(it.stack);
    PyMem_Free(it.pieces.data);
    PyMem_Free(it.text.data);
    for (size_t at = 0; at < sizeof memos / sizeof *memos; at++)
        forget(memos[at]);
#define RELEASE(name) Py_XDECREF(walk->name);
    FIELDS(RELEASE)
    return ok ? Py_NewRef(Py_None) : NULL;
}
