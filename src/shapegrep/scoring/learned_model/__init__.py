"""The model that a search learns from examples, and what a window costs under it.

A model is fitted once, before the scan:

    features     describes a window by numbers that a model can learn from
    training     turns the examples and the counter-examples into features
    background   takes the ordinary windows of the recording, to tell the examples from
    fitting      weighs the features, and fits a linear discriminant
    strays       finds an example that was marked by mistake
    days         recognises examples that are whole days, which must not be stretched

It then scores the windows of the scan:

    terms        has the formula of the cost, with each of its terms and constants
    scorer       puts those terms together for the windows of a block
    copies       gives near-copies of an example a cost of their own

`fit/self_training.py` runs the fitting, since self-training needs a search.
"""
