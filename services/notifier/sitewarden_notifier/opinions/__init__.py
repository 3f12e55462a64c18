"""What does a language model make of a change, if the operator has named one?"""

from sitewarden_notifier.opinions.advisor import Advisor

__all__ = ["Advisor"]
