"""Tables, the ledger, migrations, and the files of versions."""
