"""What each task draws, and how it is graded.

This package imports only itself and the standard library, since it also travels in a Harbor task. An agent's sandbox
may show it, so it holds no solution and no input: a grader plants an answer, or checks one.
"""
