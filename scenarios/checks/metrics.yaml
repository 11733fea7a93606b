checks: []
