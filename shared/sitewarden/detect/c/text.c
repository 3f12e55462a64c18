/* Which passes over all of a page's bytes, or all of its blocks, are too slow in Python? */

#include "accelerator.h"

enum { TEXT, REGION, KEY, LINKS, HIDDEN = 7 }; /* Fields of `Block`. */

static PyObject *bytes_of(Buffer *buffer, bool ok) {
    PyObject *bytes = ok ? PyBytes_FromStringAndSize(buffer->data, (Py_ssize_t)buffer->length) : NULL;
    PyMem_Free(buffer->data);
    return bytes;
}

PyObject *beyond_ascii(PyObject *module, PyObject *arguments) {
    const char *data;
    Py_ssize_t length, at = 0;
    if (!PyArg_ParseTuple(arguments, "y#", &data, &length))
        return NULL;
    Buffer runs = {0};
    bool ok = true;
    while (ok && at < length) {
        uint64_t word;
        while (at + 8 < length && (memcpy(&word, data + at, 8), !(word & UINT64_C(0x8080808080808080))))
            at += 8;
        Py_ssize_t start = at ? at - 1 : 0, first = at;
        while (at < length && data[at] & 0x80)
            at++;
        ok = at == first || extend(&runs, data + start, (size_t)(at - start));
        at++;
    }
    return bytes_of(&runs, ok);
}

PyObject *least_hashes(PyObject *module, PyObject *arguments) {
    static uint32_t table[256]; /* For zlib's CRC-32. */
    const unsigned char *text, *stops;
    Py_ssize_t length, stop_count;
    if (!PyArg_ParseTuple(arguments, "y#y#", &text, &length, &stops, &stop_count))
        return NULL;
    for (uint32_t byte = 0; !table[255]; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        table[byte] = crc;
    }
    bool is_stop[256] = {0}, is_filled[256] = {0};
    uint32_t least[256];
    while (stop_count)
        is_stop[stops[--stop_count]] = true;
    for (Py_ssize_t at = 0; at <= length; at++) {
        uint32_t crc = UINT32_MAX;
        for (; at < length && !is_stop[text[at]]; at++)
            crc = table[(crc ^ text[at]) & 0xff] ^ crc >> 8;
        crc = ~crc;
        if (!is_filled[crc >> 24] || crc < least[crc >> 24])
            least[crc >> 24] = crc, is_filled[crc >> 24] = true;
    }
    PyObject *hashes = PyList_New(0);
    for (int top = 0; hashes && top < 256; top++) {
        PyObject *hash = is_filled[top] ? PyLong_FromUnsignedLong(least[top]) : NULL;
        if (is_filled[top] && (!hash || PyList_Append(hashes, hash) < 0))
            Py_CLEAR(hashes);
        Py_XDECREF(hash);
    }
    return hashes;
}

static bool add(Buffer *buffer, PyObject *text, char end) {
    bool is_ascii = PyUnicode_Check(text) && PyUnicode_IS_ASCII(text);
    PyObject *bytes = is_ascii ? NULL : PyUnicode_AsEncodedString(text, "utf-8", "replace");
    bool ok = is_ascii ? extend(buffer, PyUnicode_DATA(text), (size_t)PyUnicode_GET_LENGTH(text))
                       : bytes && extend(buffer, PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
    Py_XDECREF(bytes);
    return ok && extend(buffer, &end, 1);
}

/* The fields of a block, or NULL on an error. */
static PyObject **fields_of(PyObject *block) {
    if (PyTuple_Check(block) && PyTuple_GET_SIZE(block) > HIDDEN && PyTuple_Check(PyTuple_GET_ITEM(block, LINKS)))
        return &PyTuple_GET_ITEM(block, 0);
    PyErr_SetString(PyExc_TypeError, "a document must hold blocks, and their links must be a tuple");
    return NULL;
}

PyObject *spell_blocks(PyObject *module, PyObject *arguments) {
    PyObject *blocks;
    if (!PyArg_ParseTuple(arguments, "O!", &PyTuple_Type, &blocks))
        return NULL;
    Buffer all = {0};
    bool ok = true;
    for (Py_ssize_t at = 0; ok && at < PyTuple_GET_SIZE(blocks); at++) {
        PyObject **block = fields_of(PyTuple_GET_ITEM(blocks, at));
        ok = block && add(&all, block[TEXT], '\x1f') && add(&all, block[KEY], '\x1f');
        for (Py_ssize_t link = 0; ok && link < PyTuple_GET_SIZE(block[LINKS]); link++)
            ok = add(&all, PyTuple_GET_ITEM(block[LINKS], link), '\x1f');
        ok = ok && extend(&all, PyObject_IsTrue(block[HIDDEN]) == 1 ? "\x1d" : "\x1e", 1);
    }
    return bytes_of(&all, ok);
}

PyObject *visible_text(PyObject *module, PyObject *arguments) {
    PyObject *blocks, *regions;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &blocks, &PyFrozenSet_Type, &regions))
        return NULL;
    Buffer all = {0};
    bool ok = true;
    for (Py_ssize_t at = 0; ok && at < PyTuple_GET_SIZE(blocks); at++) {
        PyObject **block = fields_of(PyTuple_GET_ITEM(blocks, at));
        int is_there = block ? PySet_Contains(regions, block[REGION]) : -1;
        ok = is_there >= 0 && (!is_there || PyObject_IsTrue(block[HIDDEN]) == 1 || add(&all, block[TEXT], '\n'));
    }
    all.length -= all.length > 0;
    return bytes_of(&all, ok);
}
