"""Model-labelling: a teacher picks things in clips and follows them, which gives sequences to train on."""
