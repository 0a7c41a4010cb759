"""What a laptop does, through GitHub alone and as the person who is logged in to gh."""
