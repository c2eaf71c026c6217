"""Finding old words again: for a prompt (recall) and for a person (search). All of it is derived."""
