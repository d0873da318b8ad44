"""Hidden cases for the policy, as `why_refuse` states it and as `commit` applies it."""
