/* What does Python see of the accelerator, and how does the accelerator ask Python? */

#include "accelerator.h"

bool make_room(Buffer *buffer, size_t more) {
    size_t room = (buffer->length + more) / 2 * 3 + 1024;
    char *data = more < PY_SSIZE_T_MAX / 4 - buffer->length ? PyMem_Realloc(buffer->data, room) : NULL;
    if (!data)
        return PyErr_NoMemory();
    buffer->data = data, buffer->room = room;
    return true;
}

Answer *ask(Memo *memo, Span key) {
    uint64_t hash = key.length, word;
    size_t at = 0;
    for (; at + sizeof word <= key.length; at += sizeof word) {
        memcpy(&word, key.data + at, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * SPREAD;
    }
    for (word = 0; at < key.length; at++)
        word = word << 8 | (unsigned char)key.data[at];
    return ask_at(memo, key, hash ^ word ^ hash >> 32);
}

Answer *ask_at(Memo *memo, Span key, uint64_t hash) {
    Answer *known = &memo->answers[hash * SPREAD >> 56];
    if (known->text && known->key.length == key.length && memcmp(known->key.data, key.data, key.length) == 0)
        return known;
    PyObject *text = decoded(key), *answer = text ? PyObject_CallOneArg(memo->rule, text) : NULL;
    if (!answer) {
        Py_XDECREF(text);
        return NULL;
    }
    known->key = key;
    Py_XSETREF(known->text, text);
    Py_XSETREF(known->answer, answer);
    return known;
}

void forget(Memo *memo) {
    for (size_t at = 0; at < MEMO_SIZE; at++) {
        Py_CLEAR(memo->answers[at].text);
        Py_CLEAR(memo->answers[at].answer);
    }
}

static PyMethodDef functions[] = {
    {"beyond_ascii", beyond_ascii, METH_VARARGS, NULL},
    {"bind", bind_tree, METH_VARARGS, NULL},
    {"least_hashes", least_hashes, METH_VARARGS, NULL},
    {"measure_nesting", measure_nesting, METH_VARARGS, NULL},
    {"spell_blocks", spell_blocks, METH_VARARGS, NULL},
    {"survey", survey, METH_VARARGS, NULL},
    {"traverse", traverse, METH_VARARGS, NULL},
    {"visible_text", visible_text, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_accelerator", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__accelerator(void) {
    return name_the_fields() ? PyModule_Create(&module) : NULL;
}
