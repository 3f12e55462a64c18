/* Which references and which wanted elements does a tree hold? One pass, in place of a pass for each selector. */

#include "accelerator.h"

typedef struct {
    Memo wanted_tags, link_tags, references;
    Span attribute;
    bool has_attribute;
    View *root;
    PyObject *found;
} Survey;

static bool note(Survey *survey, Node *element) {
    Span tag = tag_of(element);
    Answer *wanted = ask_name(&survey->wanted_tags, tag), *link = wanted ? ask_name(&survey->link_tags, tag) : NULL;
    if (!link)
        return false;
    for (Attribute *each = first_attribute(element); each; each = next_attribute(each)) {
        Span name = name_of(each);
        survey->has_attribute |= name.length == survey->attribute.length &&
                                 memcmp(name.data, survey->attribute.data, name.length) == 0;
        /* The rule of this memo is `found.append`, so what is already in the memo is not added again. */
        if (link->answer == Py_True && spells(name, "href") &&
            !ask(&survey->references, without_plain_fragment(value_of(each))))
            return false;
    }
    if (wanted->answer != Py_True)
        return true;
    PyObject *view = view_of(element, survey->root);
    bool done = view && PyList_Append(survey->found, view) == 0;
    Py_XDECREF(view);
    return done;
}

static Node *following(Node *node, Node *root) {
    if (node->first_child)
        return node->first_child;
    while (node != root && !node->next)
        node = node->parent;
    return node == root ? NULL : node->next;
}

PyObject *survey(PyObject *module, PyObject *arguments) {
    Survey it = {0};
    if (!PyArg_ParseTuple(arguments, "O!OOs", view_type, &it.root, &it.link_tags.rule, &it.wanted_tags.rule,
                          &it.attribute.data))
        return NULL;
    it.attribute.length = strlen(it.attribute.data);
    PyObject *append = PyUnicode_InternFromString("append");
    bool ok = append && (it.found = PyList_New(0)) && (it.references.rule = PyObject_GetAttr(it.found, append));
    Py_XDECREF(append);
    for (Node *node = it.root->node; ok && node; node = following(node, it.root->node))
        ok = node->type != ELEMENT_NODE || note(&it, node);
    forget(&it.wanted_tags);
    forget(&it.link_tags);
    forget(&it.references);
    Py_XDECREF(it.references.rule);
    PyObject *result = ok ? PyTuple_Pack(2, it.found, it.has_attribute ? Py_True : Py_False) : NULL;
    Py_XDECREF(it.found);
    return result;
}
