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

/* The rules are Python functions of a string. A memo keeps their latest answers, so most strings are never made. */
enum { MEMO_SIZE = 256 };

typedef struct {
    Span key;
    PyObject *text, *answer;
} Answer;

typedef struct {
    PyObject *rule;
    Answer answers[MEMO_SIZE];
} Memo;

/* NULL on an error. The answer holds until the same memo is asked again. */
Answer *ask(Memo *memo, Span key);
void forget(Memo *memo);

PyObject *bind_tree(PyObject *, PyObject *), *survey(PyObject *, PyObject *);
PyObject *traverse(PyObject *, PyObject *), *measure_nesting(PyObject *, PyObject *);
bool name_the_fields(void);
