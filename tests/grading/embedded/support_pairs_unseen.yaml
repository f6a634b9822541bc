# Synthetic, model-labelled support replies, written after the method was tuned on support_pairs.yaml.
# Keep them unseen: a rule added to get one of these right makes their figure worthless.
