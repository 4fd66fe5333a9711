"""What the model is given and what it is made of: context, state, soft prompt, checkpoint."""
