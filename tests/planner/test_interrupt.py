import signal

import numpy as np
import pytest


def test_ctrl_c_during_a_search_is_still_ctrl_c(bundle):
    atlas = bundle.atlases[0]
    state, usual = atlas.states(np.arange(1))[0], signal.getsignal(signal.SIGVTALRM)
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    for _ in range(20):
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
            while True:
                atlas.nearest(state, 48)
    signal.signal(signal.SIGVTALRM, usual)
