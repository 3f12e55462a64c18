"""How does the reverse index learn what the register owes it? In one commit, which readers see whole or not at all."""

from collections.abc import Sequence

from sitewarden_indexer.fields import document
from sitewarden_indexer.folder import Folder
from sitewarden_indexer.register import Register

HEAP_BYTES = 64_000_000


def write(folder: Folder, register: Register, numbers: Sequence[int], afresh: bool = False) -> None:
    """It must be the caller's turn. With `afresh`, nothing else is left in the reverse index."""
    # A writer lasts for one commit, since the next turn may be another process's.
    writer = folder.words().writer(HEAP_BYTES, 1)
    try:
        if afresh:
            writer.delete_all_documents()
        for number in numbers:
            if not afresh:
                writer.delete_documents_by_term("id", number)
            if entry := register.entry(number):
                writer.add_document(document(number, entry))
        writer.commit()
    finally:
        writer.wait_merging_threads()
    folder.move_on()
    register.settle(numbers)
