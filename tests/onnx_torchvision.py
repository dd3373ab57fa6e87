"""Whole networks with random weights, to programs and back. make test-torchvision"""

from onnx_judge import error_of, onnx, run_exported
from package import anekit
from support import Case

import torch
import torchvision


class Networks(Case):
    def export(self, network):
        """Gives an image and its scores. The batch norms stay in the model, for us to fold."""
        # With the statistics that they start with, they would let the signal fade to 1e-9.
        for norm in network.modules():
            if isinstance(norm, torch.nn.BatchNorm2d):
                norm.momentum = 1
                torch.nn.init.uniform_(norm.weight, 0.5, 1)
                torch.nn.init.uniform_(norm.bias, 0, 1)
        images = torch.randn(2, 3, 224, 224).half().float()
        with torch.no_grad():
            network(images)
            torch.onnx.export(network.eval(), images[:1], self.dir / "net.onnx",
                              input_names=["image"], output_names=["scores"],
                              training=torch.onnx.TrainingMode.PRESERVE, do_constant_folding=False)
            return images[:1].numpy(), network(images[:1]).numpy()

    def there_and_back(self, make_network, convolutions):
        torch.manual_seed(1)
        image, scores = self.export(make_network())
        self.assertIn("BatchNormalization",
                      [node.op_type for node in onnx.load(str(self.dir / "net.onnx")).graph.node])
        for generation in "h13", "h16":
            with self.subTest(generation):
                self.run_tool("aneonnx", "net.onnx", "-o", "net.hwx", "--gen", generation)
                self.run_tool("anedump", "--check", "net.hwx")
                program = anekit.load(self.read("net.hwx"))
                self.assertEqual(program.generation, generation)
                self.assertLess(error_of(program.run(image)["scores"], scores), 0.02)
                self.assertLess(error_of(run_exported(program, {"image": image})["scores"], scores),
                                0.02)

                self.run_tool("aneonnx", "net.hwx", "-o", "back.onnx")
                kinds = [node.op_type for node in onnx.load(str(self.dir / "back.onnx")).graph.node]
                self.assertEqual(kinds.count("Conv"), convolutions)
                again = anekit.from_onnx(self.read("back.onnx"), generation)
                self.assertLess(error_of(again.run(image)["scores"], scores), 0.02)

    def test_mobilenet_v2(self):
        self.there_and_back(torchvision.models.mobilenet_v2, 53)

    def test_resnet_18(self):
        self.there_and_back(torchvision.models.resnet18, 21)
