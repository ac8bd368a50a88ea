"""Mine, label and retrain on more examples of the rare implicit discourse relations."""
