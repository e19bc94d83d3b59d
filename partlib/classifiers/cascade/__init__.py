"""The default classifier: a global template proposes, local parts verify, a combiner decides."""
