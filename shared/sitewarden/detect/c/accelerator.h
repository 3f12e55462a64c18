/* What do the parts of the accelerator share? `_accelerator.pyi` says what each function of the module does. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

/* lexbor's lxb_dom_node_t. `bind` checks each field that is read against a real tree. */
typedef struct Node {
    void *events;
    uintptr_t name, prefix, space;
    void *document;
    struct Node *next, *previous, *parent, *first_child, *last_child;
    void *user;
    int type;
} Node;

enum { ELEMENT_NODE = 1, TEXT_NODE = 3 };

/* UTF-8 that belongs to the tree, or to the markup. */
typedef struct {
    const char *data;
    size_t length;
} Span;

typedef struct {
    Node node;
    Span text;
} TextNode;

/* selectolax's LexborNode. Its parser keeps the tree alive. */
typedef struct {
    PyObject_HEAD
    void *methods;
    Node *node;
    PyObject *parser;
} View;

typedef struct Attribute Attribute;

extern PyTypeObject *view_type;
extern Attribute *(*first_attribute)(Node *), *(*next_attribute)(Attribute *);

Span tag_of(Node *element), name_of(Attribute *attribute), value_of(Attribute *attribute);
Span without_plain_fragment(Span reference);
PyObject *view_of(Node *node, View *relative);

static inline bool spells(Span span, const char *word) {
    return span.length == strlen(word) && memcmp(span.data, word, span.length) == 0;
}

static inline PyObject *decoded(Span span) {
    return PyUnicode_DecodeUTF8(span.data, (Py_ssize_t)span.length, "replace");
}

/* Bytes that grow. */
typedef struct {
    char *data;
    size_t length, room;
} Buffer;

bool make_room(Buffer *buffer, size_t more);

static inline bool extend(Buffer *buffer, const void *data, size_t length) {
    if (length >= buffer->room - buffer->length && !make_room(buffer, length))
        return false;
    memcpy(buffer->data + buffer->length, data, length);
    buffer->length += length;
    return true;
}

/* The rules are Python functions of a string. A memo keeps their latest answers, so most strings are never made. */
enum { MEMO_SIZE = 256 };
#define SPREAD UINT64_C(0x9e3779b97f4a7c15) /* The top byte of a product with it is a place in a memo. */

typedef struct {
    Span key;
    PyObject *text, *answer;
} Answer;

typedef struct {
    PyObject *rule;
    Answer answers[MEMO_SIZE];
} Memo;

/* NULL on an error. The answer holds until the same memo is asked again. */
Answer *ask(Memo *memo, Span key), *ask_at(Memo *memo, Span key, uint64_t hash);
void forget(Memo *memo);

/* lexbor keeps one copy of each tag and attribute name, so its address will do for a hash. */
static inline Answer *ask_name(Memo *memo, Span name) {
    Answer *known = &memo->answers[(uintptr_t)name.data * SPREAD >> 56];
    return known->key.data == name.data && known->key.length == name.length
               ? known
               : ask_at(memo, name, (uintptr_t)name.data);
}

PyObject *bind_tree(PyObject *, PyObject *), *survey(PyObject *, PyObject *);
PyObject *traverse(PyObject *, PyObject *), *measure_nesting(PyObject *, PyObject *);
PyObject *beyond_ascii(PyObject *, PyObject *), *least_hashes(PyObject *, PyObject *);
PyObject *spell_blocks(PyObject *, PyObject *), *visible_text(PyObject *, PyObject *);
bool name_the_fields(void);
