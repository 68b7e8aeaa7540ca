"""Models of Python libraries: in code here, and in Python source under sources/."""
