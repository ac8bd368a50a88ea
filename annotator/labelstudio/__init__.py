"""Label Studio as a second front end: pairs go out as tasks, and annotations come back as labels.

Both directions compare the two sides' whole state and make up the difference, so either can be
repeated or cut off at any point.
"""

from augment.annotator.labelstudio.pulling import pull, release
from augment.annotator.labelstudio.pushing import push

__all__ = ["pull", "push", "release"]
