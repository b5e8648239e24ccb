"""A teacher built on a pretrained vision model (Schueler et al., section III-C)."""
