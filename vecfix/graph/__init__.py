"""Holds a traced program, and the rewrites that every back end shares."""

from vecfix.graph.statements import Block, Branch, Graph, Loop, Node, Statement, Type, Values

__all__ = ["Block", "Branch", "Graph", "Loop", "Node", "Statement", "Type", "Values"]
