"""Budget, admission, promotion and certification: values in, values out."""
