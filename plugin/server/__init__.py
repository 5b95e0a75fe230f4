"""`kgpop serve`: one open gate behind HTTP."""
