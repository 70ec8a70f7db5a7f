"""`python -m dscnn_tf` is `dscnn`."""

from dscnn_tf.cli.main import main

if __name__ == "__main__":
    main()
