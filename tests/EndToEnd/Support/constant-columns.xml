<?xml version="1.0"?>
<!-- It gives the 9 by 84 numbers of its weights for any picture, with labels as Ultralytics notes them. -->
<net name="constant-columns" version="11">
  <layers>
    <layer id="0" name="x" type="Parameter" version="opset1">
      <data shape="1,3,64,64" element_type="f32"/>
      <output><port id="0" precision="FP32" names="x"><dim>1</dim><dim>3</dim><dim>64</dim><dim>64</dim></port></output>
    </layer>
    <layer id="1" name="answer" type="Const" version="opset1">
      <data shape="1,9,84" element_type="f32" offset="0" size="3024"/>
      <output><port id="0" precision="FP32"><dim>1</dim><dim>9</dim><dim>84</dim></port></output>
    </layer>
    <layer id="2" name="result" type="Result" version="opset1">
      <input><port id="0" precision="FP32"><dim>1</dim><dim>9</dim><dim>84</dim></port></input>
    </layer>
  </layers>
  <edges><edge from-layer="1" from-port="0" to-layer="2" to-port="0"/></edges>
  <rt_info><model_info><labels value="cat dog bear"/></model_info></rt_info>
</net>
