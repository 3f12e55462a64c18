/* How is the tree behind selectolax read without a Python object for each node? */

#include "accelerator.h"
#include <dlfcn.h>

/* Until `bind` succeeds no object has this type, so the functions that take a node refuse every call. */
static PyTypeObject unbound = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "a node of a bound parser"};
PyTypeObject *view_type = &unbound;

Attribute *(*first_attribute)(Node *), *(*next_attribute)(Attribute *);
typedef const char *(*Getter)(void *, size_t *);
static Getter get_tag, get_name, get_value;

static Span get(Getter getter, void *owner) {
    size_t length = 0;
    const char *data = getter(owner, &length);
    return data ? (Span){data, length} : (Span){"", 0};
}

Span tag_of(Node *element) { return get(get_tag, element); }
Span name_of(Attribute *attribute) { return get(get_name, attribute); }
Span value_of(Attribute *attribute) { return get(get_value, attribute); }

PyObject *view_of(Node *node, View *relative) {
    PyObject *nothing = PyTuple_New(0);
    View *view = nothing ? (View *)view_type->tp_new(view_type, nothing, NULL) : NULL;
    Py_XDECREF(nothing);
    if (view) {
        view->node = node;
        Py_XSETREF(view->parser, Py_NewRef(relative->parser));
    }
    return (PyObject *)view;
}

/* `page#part-2` as `page#`, so that the links to the parts of a page are one question to Python. */
Span without_plain_fragment(Span reference) {
    const char *mark = memchr(reference.data, '#', reference.length), *end = reference.data + reference.length;
    if (!mark)
        return reference;
    for (const char *at = mark + 1; at < end; at++)
        if (!Py_ISALNUM(*at) && *at != '-' && *at != '_' && *at != '.')
            return reference;
    return (Span){reference.data, (size_t)(mark + 1 - reference.data)};
}

static bool find_functions(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library && (first_attribute = dlsym(library, "lxb_dom_element_first_attribute_noi")) &&
           (next_attribute = dlsym(library, "lxb_dom_element_next_attribute_noi")) &&
           (get_tag = dlsym(library, "lxb_dom_element_qualified_name")) &&
           (get_name = dlsym(library, "lxb_dom_attr_qualified_name")) &&
           (get_value = dlsym(library, "lxb_dom_attr_value_noi"));
}

/* The node behind a view, if the view holds it and its parser where they are expected. */
static Node *node_behind(PyObject *view) {
    PyObject *address = PyObject_GetAttrString(view, "mem_id");
    PyObject *parser = address ? PyObject_GetAttrString(view, "parser") : NULL;
    bool fits = parser && Py_TYPE(view)->tp_basicsize >= (Py_ssize_t)sizeof(View) &&
                ((View *)view)->parser == parser && ((View *)view)->node == PyLong_AsVoidPtr(address);
    Py_XDECREF(address);
    Py_XDECREF(parser);
    PyErr_Clear();
    return fits ? ((View *)view)->node : NULL;
}

/* No pointer is followed before it, or the length beside it, has been found to be what Python says. */
PyObject *bind_tree(PyObject *module, PyObject *arguments) {
    const char *path, *words;
    PyObject *views[3];
    if (!PyArg_ParseTuple(arguments, "yOOOs", &path, &views[0], &views[1], &views[2], &words))
        return NULL;
    Node *parent = node_behind(views[0]), *text = node_behind(views[1]), *last = node_behind(views[2]);
    if (!(parent && text && last && parent->first_child == text && text->next == last && !last->next &&
          text->parent == parent && parent->type == ELEMENT_NODE && text->type == TEXT_NODE &&
          spells(((TextNode *)text)->text, words) && find_functions(path)))
        Py_RETURN_FALSE;
    view_type = (PyTypeObject *)Py_NewRef(Py_TYPE(views[0]));
    Py_RETURN_TRUE;
}
