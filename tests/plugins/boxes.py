"""A whole box in this process, with a fake grabber, an emulated collar and real HTTPS."""
