"""The code behind bench/run. To add a row to the table, edit rows.py."""
